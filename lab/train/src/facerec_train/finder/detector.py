"""The detector's scenes and its objective."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..camera import photograph
from ..layers import fast_precision
from ..loop import Losses, Step, Task
from ..randomness import chance, log_uniform, normal, uniform
from . import collage
from .collage import Layer, known_mean
from .labels import FIVE
from .networks import CENTRE, POINTS, SCENE, SCORE, SIZE, STRIDES, Detector
from .store import Store

# The heights of the faces that each stride answers for. They overlap, so that none falls between.
HEIGHTS = dict(zip(STRIDES, ((0.0, 46.0), (38.0, 100.0), (84.0, 1e4)), strict=True))


class Targets(NamedTuple):
    """Each is [count, faces, ...], in the picture's pixels."""

    box: Tensor  # centre and size
    points: Tensor  # NaN where there is no label
    wanted: Tensor  # must be found
    visible: Tensor  # at least in part, so that finding it is no mistake


class DetectorTask(Task):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.net, self.store = Detector(), store

    def settings(self) -> dict[str, object]:
        return {"photos": len(self.store.size), "faces": len(self.store.box)}

    def forward(self, step: Step) -> Losses:
        pictures, targets = draw(self.store, step.count)
        with fast_precision(pictures):
            maps = self.net(collage.normalize(pictures))
        return loss(torch.cat([each.flatten(2) for each in maps], 2).mT, targets)


def draw(store: Store, count: int) -> tuple[Tensor, Targets]:
    """A backdrop, up to two small faces, a main one of any size, and something in front of it."""
    small = log_uniform(count, 13, 90)
    height = torch.where(chance(count, 0.55), small, uniform(count, 45, 1.42 * SCENE))
    main = _subject(store, height, shown=0.93, decoys=0.12)
    extras = [_subject(store, log_uniform(count, 13, 75), shown=0.6, decoys=0.45) for _ in range(2)]
    at = main.at + height[:, None] * uniform((count, 2), -0.6, 0.6)
    reach = height[:, None] * uniform((count, 2), 0.07, 0.28)
    layers = [
        collage.backdrop(store, SCENE, chance(count, 0.85)),
        *extras,
        main,
        collage.patch(store, at, reach, chance(count, 0.2)),
    ]
    places = collage.pixel_centres(count, SCENE)
    pictures = collage.render(store, layers, places, torch.zeros(count))
    pictures = photograph(pictures, main.at, height * 0.6, max_blur=1.7)

    # The padding that brings a frame to a multiple of 32.
    limit = SCENE - chance((count, 1, 2), 0.2) * uniform((count, 1, 2), 0, 0.3 * SCENE)
    inside = (places < limit).all(2).view(count, 1, SCENE, SCENE)
    pictures = torch.where(inside, pictures, chance((count, 1, 1, 1), 0.4) * 127.5)
    by_layer = [_targets(store, layers, layers.index(layer), limit) for layer in (*extras, main)]
    return pictures, Targets(*(torch.cat(parts, 1) for parts in zip(*by_layer, strict=True)))


def _subject(store: Store, height: Tensor, shown: float, decoys: float) -> Layer:
    """A face `height` pixels tall with its surroundings.

    A decoy is any other place pasted alike, so that a pasted edge is no sign of a face.
    """
    count = len(height)
    face, decoy = store.draw("face", count), chance(count, decoys)
    faceless = decoy & chance(count, 0.5)
    photo = torch.where(faceless, store.draw("background", count), store.photo_of[face])
    anywhere = store.size[photo, 0] * uniform((count, 2), 0.15, 0.85)
    anchor = torch.where(decoy[:, None], anywhere, store.box[face, :2])
    room = (SCENE - height[:, None]).clamp(min=0.3 * SCENE)
    at = (SCENE + torch.where(chance((count, 1), 0.25), SCENE, room) * uniform((count, 2), -1)) / 2
    angle = torch.where(chance(count, 0.45), uniform(count, -0.8, 0.8), normal(count, 0.1))
    layer = Layer(store, photo, anchor, at, store.box[face, 3] / height, angle, chance(count, shown))
    layer.trim(chance(count, 0.25), *store.box[face, 3:] * uniform((2, count, 2), 0.55, 1.6))
    return layer


def _targets(store: Store, layers: list[Layer], index: int, limit: Tensor) -> Targets:
    layer, slots = layers[index], torch.arange(store.most_faces)
    exists = slots < store.face_count[layer.photo, None]
    face = (store.first_face[layer.photo, None] + slots) * exists
    centre, size = layer.to_picture(store.box[face, :2]), store.box[face, 2:]
    size = size / layer.zoom[:, None, None]
    points = layer.place_landmarks(store.landmarks[face, :FIVE])

    # How much of a face shows is judged at its points and its centre.
    probes = torch.where(points.isnan(), centre[:, :, None], points)
    probes = torch.cat([probes, centre[:, :, None]], 2).flatten(1, 2)
    shows = (collage.topmost(layers, probes) == index) & ((probes >= 0) & (probes < limit)).all(2)
    seen = shows.view(*exists.shape, -1).sum(2) * exists
    in_range = (size[..., 1] > 11.5) & (size[..., 1] < 1.6 * SCENE)
    wanted = (seen >= 3) & store.wanted[face] & in_range
    return Targets(torch.cat([centre, size], 2), points, wanted, seen >= 1)


def cells() -> Tensor:
    """A row for each output cell: its centre, its stride, and the heights that it answers for."""
    rows = []
    for stride in STRIDES:
        centres = (collage.pixel_centres(1, SCENE // stride)[0] + 0.5) * stride - 0.5
        rest = torch.tensor([stride, *HEIGHTS[stride]]).expand(len(centres), -1)
        rows.append(torch.cat([centres, rest], 1))
    return torch.cat(rows)


def loss(outputs: Tensor, targets: Targets) -> Losses:
    """`outputs` is [count, cells, 15]."""
    place, stride, shortest, tallest = cells().split([2, 1, 1, 1], 1)
    height = targets.box[:, None, :, 3]
    distance = (place[:, None] - targets.box[:, None, :, :2].clamp(0, SCENE - 1)).abs().amax(3)
    # Cells at a face's centre must fire. Those around them may, so they learn its box too.
    core = distance < torch.maximum(0.8 * stride, 0.17 * height)
    core &= (height > shortest) & (height < tallest)
    near = distance < torch.maximum(1.3 * stride, 0.33 * height)
    near &= (height > 0.7 * shortest) & (height < 1.4 * tallest)
    # A cell takes the closest face, but one whose core it is in before any other.
    cost = (distance - 2 * SCENE * core).masked_fill(~(near & targets.wanted[:, None]), torch.inf)
    cost, match = cost.min(2)
    fires = cost < 0
    scored = fires | ~(near & targets.visible[:, None]).any(2)
    weight = torch.where(fires, 1.0, 0.25 * cost.isfinite())

    picture = torch.arange(len(outputs))[:, None]
    box, points = targets.box[picture, match], targets.points[picture, match]
    centre = place + outputs[..., CENTRE] * stride
    overlap = _iou(centre, outputs[..., SIZE].clamp(-3, 4).exp() * stride, box)
    unit = box[..., 3].clamp(min=8)
    box_error = 1 - overlap + (centre - box[..., :2]).abs().sum(2) / unit
    guess = place[:, None] + outputs[..., POINTS].unflatten(2, (FIVE, 2)) * stride[..., None]
    point_error = ((guess - points.nan_to_num()).square().sum(3) + 0.01).sqrt().mean(2) / unit
    score_error = functional.binary_cross_entropy_with_logits(
        outputs[..., SCORE], fires * (0.6 + 0.4 * overlap.detach()), reduction="none"
    )
    parts = {
        "score": (score_error * scored).sum() / fires.sum().clamp(min=1),
        "box": known_mean(box_error, weight),
        "points": known_mean(point_error, weight * ~points[..., 0, 0].isnan()),
    }
    return {"loss": parts["score"] + 1.5 * parts["box"] + 7 * parts["points"], **parts}


def _iou(centre: Tensor, size: Tensor, box: Tensor) -> Tensor:
    other_centre, other_size = box.split(2, -1)
    low = torch.maximum(centre - size / 2, other_centre - other_size / 2)
    high = torch.minimum(centre + size / 2, other_centre + other_size / 2)
    shared = _area((high - low).clamp(min=0))
    return shared / (_area(size) + _area(other_size) - shared + 1e-6)


def _area(size: Tensor) -> Tensor:
    return size[..., 0] * size[..., 1]
