"""Pictures made of layers of photos. Nothing here branches on data or waits for the device."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..randomness import chance, log_uniform, normal, uniform
from .labels import MIRROR
from .store import LEVELS, Store


class Layer:
    """One photo for each picture of a batch, mirrored at random.

    The photo's point `anchor` lands on `at`, with `zoom` of its pixels to one of the picture's.
    """

    def __init__(
        self,
        store: Store,
        photo: Tensor,
        anchor: Tensor,
        at: Tensor,
        zoom: Tensor,
        angle: Tensor,
        shown: Tensor,
    ) -> None:
        self.photo, self.anchor, self.at, self.zoom, self.shown = photo, anchor, at, zoom, shown
        self.cos, self.sin = angle.cos(), angle.sin()
        self.mirrored = chance(len(photo), 0.5)
        self.sign = 1 - 2 * self.mirrored.float()
        self.low, self.high = torch.zeros_like(anchor), store.size[photo, 0] - 1
        self.endless = torch.zeros_like(shown)  # whether to repeat the edge, or end there

    def trim(self, which: Tensor, before: Tensor, after: Tensor) -> None:
        """Keeps only so many of the photo's pixels on each side of the anchor."""
        self.low = torch.where(which[:, None], self.low.maximum(self.anchor - before), self.low)
        self.high = torch.where(which[:, None], self.high.minimum(self.anchor + after), self.high)

    def to_photo(self, places: Tensor) -> Tensor:
        """Places are [count, any, 2]."""
        x, y = ((places - self.at[:, None]) * self.zoom[:, None, None]).unbind(2)
        x, cos, sin = x * self.sign[:, None], self.cos[:, None], self.sin[:, None]
        return torch.stack([cos * x - sin * y, sin * x + cos * y], 2) + self.anchor[:, None]

    def to_picture(self, places: Tensor) -> Tensor:
        x, y = ((places - self.anchor[:, None]) / self.zoom[:, None, None]).unbind(2)
        cos, sin, sign = self.cos[:, None], self.sin[:, None], self.sign[:, None]
        return torch.stack([(cos * x + sin * y) * sign, cos * y - sin * x], 2) + self.at[:, None]

    def place_landmarks(self, landmarks: Tensor) -> Tensor:
        """[count, faces, points, 2] in the picture. In a mirror, left and right swap names."""
        placed = self.to_picture(landmarks.flatten(1, 2)).view_as(landmarks)
        swapped = placed[:, :, MIRROR[: landmarks.shape[2]]]
        return torch.where(self.mirrored[:, None, None, None], swapped, placed)

    def covers(self, in_photo: Tensor) -> Tensor:
        inside = ((in_photo >= self.low[:, None]) & (in_photo <= self.high[:, None])).all(2)
        return (inside | self.endless[:, None]) & self.shown[:, None]


def pixel_centres(count: int, side: int) -> Tensor:
    steps = torch.arange(side).float()
    return torch.cartesian_prod(steps, steps).flip(1).expand(count, -1, -1)


def topmost(layers: Sequence[Layer], places: Tensor) -> Tensor:
    """The index of the layer that shows at each place, or -1."""
    owner = torch.full(places.shape[:2], -1)
    for index, layer in enumerate(layers):
        owner.masked_fill_(layer.covers(layer.to_photo(places)), index)
    return owner


def render(store: Store, layers: Sequence[Layer], places: Tensor, coarser: Tensor) -> Tensor:
    """Square pictures from 0 to 1, on a flat colour. `coarser` is in pyramid levels."""
    count, side = len(places), math.isqrt(places.shape[1])
    source = torch.zeros_like(places)
    start, width = (torch.zeros(places.shape[:2], dtype=torch.long) for _ in range(2))
    for layer in layers:
        level = layer.zoom.log2() + uniform(count, -0.1, 0.7) + coarser
        level = level.floor().clamp(0, LEVELS - 1).long()
        size, full = store.size[layer.photo, level, None], store.size[layer.photo, :1]
        in_photo = layer.to_photo(places)
        hit = layer.covers(in_photo)
        in_level = (in_photo.clamp(layer.low[:, None], layer.high[:, None]) + 0.5) * (size / full)
        # Stopping short of the last pixel keeps its neighbours inside the level.
        in_level = (in_level - 0.5).clamp(min=0).minimum(size - 1.001)
        source = torch.where(hit[..., None], in_level, source)
        start = torch.where(hit, store.start[layer.photo, level, None], start)
        width = torch.where(hit, size[..., 0].long(), width)

    (column, row), (across, down) = source.long().unbind(2), source.frac().split(1, 2)

    def line(first: Tensor) -> Tensor:
        left, right = (store.pixels[first + i][..., None].view(torch.uint8) for i in (0, 1))
        return torch.lerp(left[..., :3].float(), right[..., :3].float(), across)

    upper = start + row * width + column
    rgb = torch.lerp(line(upper), line(upper + width), down) / 255
    flat = (uniform((count, 1, 1)) + normal((count, 1, 3), 0.08)) * chance((count, 1, 1), 0.65)
    rgb = torch.where(width[..., None] > 0, rgb, flat.clamp(0, 1))
    return rgb.view(count, side, side, 3).permute(0, 3, 1, 2)


def backdrop(store: Store, side: int, shown: Tensor) -> Layer:
    """A photo without people that fills the picture."""
    count = len(shown)
    photo = store.draw("background", count)
    size = store.size[photo, 0]
    anchor, at = size * uniform((count, 2), 0.38, 0.62), torch.full((count, 2), side / 2)
    zoom = size.amin(1) / side * log_uniform(count, 0.35, 1.0)
    layer = Layer(store, photo, anchor, at, zoom, normal(count, 0.35), shown)
    layer.endless = torch.ones_like(shown)
    return layer


def patch(store: Store, at: Tensor, reach: Tensor, shown: Tensor) -> Layer:
    """A piece of a photo without people, `reach` pixels to each side of `at`."""
    count = len(shown)
    photo, zoom = store.draw("background", count), log_uniform(count, 0.3, 2.0)
    anchor = store.size[photo, 0] * uniform((count, 2), 0.2, 0.8)
    layer = Layer(store, photo, anchor, at, zoom, uniform(count, 0, math.tau), shown)
    layer.trim(shown, reach * zoom[:, None], reach * zoom[:, None])
    return layer


def normalize(pictures: Tensor) -> Tensor:
    """From bytes to the input of both networks."""
    return ((pictures - 127.5) / 128).contiguous(memory_format=torch.channels_last)


def known_mean(errors: Tensor, weights: Tensor) -> Tensor:
    """A weighted mean that is 0 when nothing has weight."""
    return (errors * weights).sum() / weights.expand_as(errors).sum().clamp(min=1)
