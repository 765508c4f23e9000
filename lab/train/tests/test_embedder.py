import json

import numpy as np
import onnx
import pytest
import torch
from conftest import REPOSITORY
from PIL import Image

from facerec_train import checkpoints, crops
from facerec_train.embedder import compare
from facerec_train.embedder.foreign import ForeignNetwork, Preprocessing
from facerec_train.embedder.people import People
from facerec_train.embedder.teacher import Teacher
from facerec_train.loop import Step

CPU = torch.device("cpu")
BUILT_IN = REPOSITORY / "lab/networks/oe_cnn.onnx"


@pytest.fixture
def train(command, people, tmp_path):
    """Trains the small network, and returns its log."""

    def run(*options, steps=12, output="out"):
        words = ["embedder", people, "--aligned", "--backbone", "small", "--batch", 6, "--no-pack"]
        status, printed = command(*words, "--steps", steps, "-o", tmp_path / output, *options)
        assert status == 0, printed
        lines = (tmp_path / output / "log.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    return run


def test_oe_is_equation_4_and_exports_its_age_line(train, tmp_path):
    (tmp_path / "ages.csv").write_text("ada/0.png,20\nbo/1.png,60")
    for line in train("--ages", tmp_path / "ages.csv", steps=3):
        assert line["loss"] == pytest.approx(line["identity"] + 0.01 * line["age"], rel=1e-5)
    slope, height = checkpoints.read_weights(tmp_path / "out/checkpoint.pt")["age_line"].tolist()
    model = onnx.load(tmp_path / "out/embedder.onnx")
    k, b = (float(entry.value) for entry in model.metadata_props)
    assert (k, k * 22 + b) == pytest.approx((slope, 35 + 10 * height), abs=1e-3)


@pytest.mark.parametrize("loss", ["softmax", "a-softmax"])
def test_the_baselines_learn_and_claim_no_age(train, tmp_path, loss):
    log = train("--loss", loss, "--rate", 0.002)
    assert log[-1]["loss"] < log[0]["loss"] / 2
    assert not onnx.load(tmp_path / "out/embedder.onnx").metadata_props


def test_distillation_follows_the_teacher_and_can_be_fine_tuned(train, tmp_path, people):
    (people / "ada/2.png").rename(people / "nobody.png")
    options = ["--loss", "a-softmax", "--teacher", BUILT_IN]
    log = train(*options, steps=24)
    assert log[-1]["direction"] < 0.8 * log[0]["direction"]
    assert log[-1]["hint"] < log[0]["hint"]
    tuned = train(*options, "--init", tmp_path / "out/checkpoint.pt", steps=1, output="tuned")
    assert tuned[0]["direction"] < 0.8 * log[0]["direction"]


def test_the_teacher_in_pytorch_equals_onnx_runtime():
    network = ForeignNetwork(BUILT_IN, Preprocessing())
    teacher, faces = Teacher(network, CPU), torch.rand(2, 3, 112, 112) * 255
    assert teacher.widths == {4: 64, 8: 128, 16: 256}
    torch.testing.assert_close(network.prepare(faces), faces[..., 8:104] / 127.5 - 1, atol=1e-4, rtol=0)
    assert torch.cosine_similarity(teacher(faces)[0], network(faces)).min() > 0.9999


def test_a_teacher_of_any_size_and_operators_keeps_its_cosines(linear_network):
    weights = np.random.default_rng(0).normal(size=(128, 3))
    network = ForeignNetwork(linear_network(weights, [0] * 128, "Softsign", 1), Preprocessing())
    faces = (torch.rand(4, 3, 1, 1) * 255).expand(4, 3, 112, 112)
    directions, maps = Teacher(network, CPU)(faces)
    own = torch.nn.functional.normalize(network(faces))
    assert (directions.shape, maps) == ((4, 512), {})
    torch.testing.assert_close(directions @ directions.T, own @ own.T)


def test_an_epoch_shows_each_photo_once_over_all_processes(people, tmp_path):
    everyone = People.of(crops.load(people, tmp_path / "cache", aligned=True))
    shares = [everyone.batch(Step(0, 0, 2, position), seed=0)[0] for position in range(0, 18, 2)]
    sums = torch.cat(shares).double().sum((1, 2, 3)).tolist()
    assert sorted(sums[:9]) == sorted(sums[9:]) == sorted(everyone.crops.pixels.sum((1, 2, 3)))
    assert sums[:9] != sums[9:]


def test_calibration_crops_stay_in_their_peoples_folders(people, tmp_path):
    (sample := tmp_path / "sample").mkdir()
    crops.load(people, tmp_path / "cache", aligned=True).save_sample(sample, count=3)
    assert sorted(path.parent.name for path in sample.rglob("*.png")) == ["ada", "bo", "zoë"]


def test_a_resample_counts_as_the_people_repeated():
    random = np.random.default_rng(0)
    identities, weight = np.arange(12).repeat(5), np.array([2, 0, 1, 3, 1, 0, 1, 1, 2, 0, 0, 1])
    features = random.normal(size=(12, 8))[identities] + random.normal(size=(60, 8))
    scores = features @ features.T
    genuine, impostor = [], []
    for a, b in zip(*np.triu_indices(60, 1), strict=True):
        one, other = identities[a], identities[b]
        if one == other:
            genuine += [scores[a, b]] * weight[one]
        else:
            impostor += [scores[a, b]] * (weight[one] * weight[other])
    limits = [sorted(impostor)[-1 - int(far * len(impostor))] for far in compare.FARS]
    hits = identities[(scores - 1e9 * np.eye(60)).argmax(1)] == identities
    expected = [np.mean(np.array(genuine) > limit) for limit in limits]
    expected.append(np.average(hits, weights=weight[identities]))
    assert compare.measure(features, identities, weight[None])[0] / 100 == pytest.approx(expected)


def test_a_network_does_not_differ_from_itself(command, people):
    status, printed = command("compare", people, BUILT_IN, BUILT_IN, "--aligned", "--resamples", 20)
    assert status == 0
    assert printed.count("+0.0 (+0.0 to +0.0)") == 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "bo/1.png").write_text("text"), "1.png: cannot read"),
        (lambda folder: Image.new("L", (90, 90)).save(folder / "bo/1.png"), "not 90x90"),
        (lambda folder: (folder / "bo/1.png").rename(folder / "1.png"), "not in a person's folder"),
        (lambda folder: folder.rename(folder.with_name("gone")), "not a folder"),
    ],
)
def test_a_bad_folder_is_named(command, people, tmp_path, spoil, message):
    spoil(people)
    words = ["embedder", people, "--aligned", "--no-pack", "--loss", "softmax"]
    status, printed = command(*words, "-o", tmp_path / "out")
    assert status == 2
    assert message in printed


def test_what_is_missing_is_named_before_training(command, people, tmp_path, monkeypatch):
    monkeypatch.setenv("FACEREC_BIN", str(tmp_path))
    words = ["embedder", people, "--aligned", "-o", tmp_path / "out"]
    assert "cannot find facerec-lab" in command(*words)[1]
    assert "no photo has an age" in command(*words, "--no-pack")[1]
    assert "not an ONNX network" in command(*words, "--no-pack", "--teacher", people / "bo/1.png")[1]
    assert not (tmp_path / "out/checkpoint.pt").exists()
