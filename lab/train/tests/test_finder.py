import json

import pytest
import torch
from conftest import DOTS

from facerec_train.errors import InputError
from facerec_train.finder import detector, labels, landmarker, networks
from facerec_train.finder.store import ARCFACE, Store, ideal_crop


@pytest.fixture
def store(scene, monkeypatch):
    """The scene's photos, seen through a perfect camera."""
    for module in (detector, landmarker):
        monkeypatch.setattr(module, "photograph", lambda pictures, *_, **__: pictures * 255)
    torch.manual_seed(0)
    return Store([labels.read(scene)], torch.device("cpu"))


def share_on_their_dots(pictures, points):
    """`points` is [count, 5, 2], for the picture of the same index."""
    x, y = points.round().long().clamp(0, pictures.shape[-1] - 1).unbind(2)
    colours = pictures[torch.arange(len(points))[:, None], :, y, x]
    return ((colours - torch.tensor(DOTS)).abs().amax(2) < 100).float().mean()


def test_detector_labels_stay_on_the_face(store):
    pictures, targets = detector.draw(store, 48)
    picture, face = (targets.wanted & (targets.box[..., 3] > 30)).nonzero().T
    points = targets.points[picture, face]
    assert len(points) > 30
    assert share_on_their_dots(pictures[picture], points) > 0.8  # Some are hidden or cut off.
    assert (points[:, 0, 0] < points[:, 1, 0]).all()  # in a mirror too


def test_landmarker_labels_stay_on_the_face(store):
    pictures, targets = landmarker.draw(store, 200)
    points = targets.landmarks[targets.present, :5]
    assert 160 < len(points) < 195
    assert share_on_their_dots(pictures[targets.present], points) > 0.9
    assert (points[:, 0, 0] < points[:, 1, 0]).all()
    assert set(targets.pose[targets.present, 0].tolist()) == {-20, 20}
    assert targets.landmarks[~targets.present].isnan().all()


def test_the_ideal_crop_undoes_a_similarity():
    in_crop = torch.tensor(ARCFACE) * 0.625 + (4.5 - 2.5j)
    in_photo = (in_crop - (39.5 + 39.5j)) * 3j + (200 + 100j)
    centre, zoom, angle = ideal_crop(torch.view_as_real(in_photo)[None])
    assert [*centre[0], zoom[0], angle[0]] == pytest.approx([200, 100, 3, torch.pi / 2], abs=1e-3)


def test_outputs_that_decode_to_the_label_have_no_error():
    box, points = torch.tensor([70.0, 90, 48, 60]), 60 + 30 * torch.rand(5, 2)
    stride = detector.cells()[:, 2:3]
    cell = (detector.cells()[:, :2] + 0.5) / stride - 0.5

    def offset(place):  # The engine's decoding: place = (cell + 0.5 + offset) * stride - 0.5.
        return (place + 0.5) / stride - 0.5 - cell

    parts = [0 * stride, offset(box[:2]), (box[2:] / stride).log(), *map(offset, points)]
    yes = torch.tensor([[True]])
    targets = detector.Targets(box[None, None], points[None, None], yes, yes)
    right = detector.loss(torch.cat(parts, 1)[None], targets)
    wrong = detector.loss(torch.zeros(1, len(cell), networks.CELL), targets)
    assert right["box"] < 1e-4 < 0.5 < wrong["box"]
    assert right["points"] < 2e-3 < 0.1 < wrong["points"]


@pytest.mark.parametrize("role", ["detector", "landmarker"])
def test_training_with_partial_labels_lowers_the_loss(command, scene, tmp_path, role):
    words = [role, scene, "--steps", 40, "--batch", 6, "--no-pack", "-o", tmp_path / "out"]
    assert command(*words)[0] == 0
    lines = (tmp_path / "out/log.jsonl").read_text().splitlines()
    losses = [json.loads(line)["loss"] for line in lines]
    assert sum(losses[-5:]) < 0.9 * sum(losses[:5])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("face.png,1,2", "line 1: not JSON"),
        ('{"file": "gone.png", "faces": []}', "gone.png is neither"),
        ('{"file": "face.png"}', '"faces", a list'),
        ('{"file": "face.png", "faces": [{}]}', 'needs "box"'),
        ('{"file": "face.png", "faces": [{"box": [1, 1, 9, 9], "points": [1]}]}', "5 x 2 numbers"),
        ('{"file": "face.png", "error": "unreadable"}', "no labelled photos"),
    ],
)
def test_a_bad_label_is_named(scene, line, message):
    scene.write_text(line)
    with pytest.raises(InputError, match=message):
        labels.read(scene)


def test_backgrounds_are_asked_for(command, scene, tmp_path):
    scene.write_text(scene.read_text().splitlines()[0])
    status, printed = command("detector", scene, "--no-pack", "-o", tmp_path / "out")
    assert status == 2
    assert "a photo without people" in printed
