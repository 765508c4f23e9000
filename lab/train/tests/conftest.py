import json
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from PIL import Image, ImageDraw

from facerec_train.commands import main
from facerec_train.finder.store import ARCFACE

REPOSITORY = Path(__file__).parents[3]
# Where the five points of the `scene` fixture's face are, and their colours.
POINTS = [[point.real + 30, point.imag + 10] for point in ARCFACE]
DOTS = [(255, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 255)]


@pytest.fixture
def command(capsys):
    """Runs `facerec-train`, and returns its status and all that it printed."""

    def run(*words):
        status = main([str(word) for word in words])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.fixture
def people(tmp_path):
    """Aligned crops: three noisy copies of a pattern for each of three people."""
    random = np.random.default_rng(0)
    for person in ("ada", "bo", "zoë"):
        folder = tmp_path / "people" / person
        folder.mkdir(parents=True)
        pattern = random.integers(30, 220, (7, 7, 3)).repeat(16, 0).repeat(16, 1)
        for number in range(3):
            pixels = pattern + random.integers(-20, 20, pattern.shape)
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
    return tmp_path / "people"


@pytest.fixture
def scene(tmp_path):
    """Labels for a black photo with a coloured dot on each of the five points, and a black one."""
    picture = Image.new("RGB", (180, 140))
    picture.save(tmp_path / "empty.png")
    for point, colour in zip(POINTS, DOTS, strict=True):
        ImageDraw.Draw(picture).circle([round(value) for value in point], 7, colour)
    picture.save(tmp_path / "face.png")
    records = [
        {"file": "face.png", "faces": [{"box": [46, 25, 80, 100], "points": POINTS, "yaw": 20}]},
        {"file": "empty.png", "faces": []},
    ]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, records)))
    return tmp_path / "labels.jsonl"


@pytest.fixture
def linear_network(tmp_path):
    """Writes an ONNX network that gives `weights @ (mean of each channel) + bias`."""

    def write(weights, bias, last="Identity", batch="N"):
        graph = helper.make_graph(
            [
                helper.make_node("GlobalAveragePool", ["x"], ["means"]),
                helper.make_node("Flatten", ["means"], ["flat"]),
                helper.make_node("Gemm", ["flat", "w", "b"], ["sums"], transB=1),
                helper.make_node(last, ["sums"], ["y"]),
            ],
            "linear",
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [batch, 3, 56, 56])],
            [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [batch, len(bias)])],
            [
                numpy_helper.from_array(np.float32(weights), "w"),
                numpy_helper.from_array(np.float32(bias), "b"),
            ],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        onnx.save(model, tmp_path / "linear.onnx")
        return tmp_path / "linear.onnx"

    return write


@pytest.fixture
def recipe():
    """The folder that holds the built-in networks' checkpoints."""
    if not os.environ.get("FACEREC_CHECKPOINTS"):
        pytest.skip("FACEREC_CHECKPOINTS is not set")
    return Path(os.environ["FACEREC_CHECKPOINTS"])
