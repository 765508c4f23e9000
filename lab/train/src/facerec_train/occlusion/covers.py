"""Draws things on aligned faces: some that cover the eyes or mouth, and look-alikes that do not.

Lengths are pixels of the 112x112 ArcFace crop. A shape is a signed distance, negative inside.
"""

import math

import torch
from torch import Tensor

from ..randomness import chance, log_uniform, normal, smooth_noise, uniform

MIDLINE, EYE_ROW, EYE_OFFSET, MOUTH_ROW = 56.0, 51.6, 17.6, 92.3


class Canvas:
    """Faces from 0 to 1, with the place in the crop (`x`, `y`) that each of their pixels shows."""

    def __init__(self, faces: Tensor, x: Tensor, y: Tensor) -> None:
        self.faces, self.x, self.y = faces, x, y
        self.count, self.size = len(faces), faces.shape[-1]
        self.each = (self.count, 1, 1, 1)
        cheeks = ((x - MIDLINE).abs() < 22) & ((y - 68).abs() < 7)
        self.skin = (faces * cheeks).sum((2, 3), keepdim=True) / cheeks.sum((2, 3), keepdim=True)

    def between(self, low: float, high: float) -> Tensor:
        return uniform(self.each, low, high)

    def sometimes(self, probability: float) -> Tensor:
        return chance(self.each, probability)

    def noise(self, cells: int, channels: int = 1) -> Tensor:
        return smooth_noise(self.count, channels, cells, self.size)

    def around(self, row: float, shift: float, tilt: float) -> tuple[Tensor, Tensor]:
        """Coordinates about a point near the midline at `row`, a little turned."""
        x = self.x - MIDLINE - normal(self.each, shift)
        y = self.y - row - normal(self.each, shift / 2)
        angle = normal(self.each, tilt)
        return x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()

    def paint(self, shape: Tensor, colour: Tensor, opacity: Tensor) -> None:
        inside = (0.5 - shape / self.between(1.5, 3.0)).clamp(0, 1)
        self.faces = torch.lerp(self.faces, colour.clamp(0, 1), inside * opacity)

    def colour(self) -> Tensor:
        """Any colour, with extra weight on black, white, grey and surgical blue."""
        channels = (self.count, 3, 1, 1)
        colour = torch.lerp(self.between(0, 1), uniform(channels), self.between(0, 1.5).clamp(0, 1))
        blue = torch.tensor([0.55, 0.72, 0.88]).view(1, 3, 1, 1) + normal(channels, 0.06)
        colour = torch.where(self.sometimes(0.15), blue, colour)
        colour = torch.where(self.sometimes(0.15), self.between(0.8, 1.1), colour)
        return torch.where(self.sometimes(0.2), self.between(-0.05, 0.18), colour).clamp(0, 1)

    def cloth(self) -> Tensor:
        """Flat, shaded, pleated, striped, checked or printed."""
        x, y = self.around(MOUTH_ROW, 10, 0.8)
        pitch = log_uniform(self.each, 0.25, 1.3)
        stripes = (x * pitch).sin() * torch.where(self.sometimes(0.5), (y * pitch).sin(), 1.0)
        blots = torch.where(self.sometimes(0.5), self.noise(10), self.noise(24))
        pattern = torch.where(self.sometimes(0.35), stripes, blots) - self.between(0, 1)
        cloth = self.colour().lerp(self.colour(), (6 * pattern).sigmoid() * self.sometimes(0.35))
        x, y = self.around(MOUTH_ROW, 6, 0.1)
        pleats = ((y + x * x * self.between(-0.01, 0.01)) * self.between(0.4, 1.1)).sin()
        shade = self.noise(4) * self.between(0, 0.3) + self.noise(12) * self.between(0, 0.1)
        shade = shade + pleats * self.between(0, 0.15) * self.sometimes(0.4)
        return cloth * (shade * self.sometimes(0.75)).exp()


def rounded_box(x: Tensor, y: Tensor, width: Tensor, height: Tensor, power: Tensor) -> Tensor:
    """`width` and `height` are halves. Power 2 is an ellipse, and 8 nearly a rectangle."""
    radius = ((x / width).abs() ** power + (y / height).abs() ** power) ** (1 / power)
    return (radius - 1) * torch.minimum(width, height)


def glasses(canvas: Canvas, clear: Tensor, dark: Tensor) -> None:
    """Clear glasses and sunglasses share their frames, so that only the lens tells them apart."""
    between, sometimes = canvas.between, canvas.sometimes
    x, y = canvas.around(EYE_ROW + 1.5, 1.5, 0.03)
    across, width = x.abs() - EYE_OFFSET - between(0, 3), between(12.5, 18)
    droop = across * between(-0.1, 0.25) * (y > 0)
    lens = rounded_box(across, y - droop, width, between(8, 16), between(2, 5))
    worn, rim = clear | dark, between(0.1, 2.2)

    tint = torch.where(sometimes(0.7), canvas.colour() * between(0, 0.22), canvas.colour())
    tint = tint * (canvas.noise(8) * between(0, 0.5) * sometimes(0.6)).exp()
    canvas.paint(lens, tint, dark * between(0.86, 1.15).clamp(max=1) + clear * between(0, 0.15))
    glare = (canvas.noise(14) - between(0.5, 1.8)).clamp(0, 1) * between(0.2, 0.9) * sometimes(0.6)
    canvas.paint(lens, 1 - 0.4 * canvas.colour(), worn * glare)

    bar = torch.maximum((y + between(2, 7)).abs() - rim, x.abs() - between(38, 48))
    frame = torch.minimum(lens.abs() - rim, torch.maximum(bar, -lens))
    canvas.paint(frame, canvas.colour() * between(0, 1), worn * sometimes(0.9))


def blindfold(canvas: Canvas, shown: Tensor) -> None:
    """A bar or a band over both eyes."""
    between = canvas.between
    x, y = canvas.around(EYE_ROW, 2, 0.04)
    band = rounded_box(x, y, between(29, 65), between(7, 18), between(3, 12))
    black = canvas.sometimes(0.35)
    canvas.paint(band, torch.where(black, between(-0.1, 0.15), canvas.cloth()), shown)


def mask(canvas: Canvas, shown: Tensor, lowered: Tensor) -> None:
    """A mask, scarf or card over the mouth or, where `lowered`, a collar that stays below it."""
    between, sometimes = canvas.between, canvas.sometimes
    x, y = canvas.around(0, 3, 0.03)
    top = torch.where(lowered, between(104, 112), between(58, 83))
    edge = top + (x * x + 30).sqrt() * between(0, 0.4) * sometimes(0.7) * ~lowered
    bottom = torch.where(sometimes(0.4) | lowered, 160.0, between(103, 125))
    width = torch.where(sometimes(0.25), 70.0, between(26, 48))
    outline = rounded_box(x, y - 70, width, bottom - 70, between(2.3, 8))
    shape = torch.maximum(outline, edge - y) + canvas.noise(7) * between(-1, 1.5).clamp(min=0)
    strap = (y - top - 8 + (x.abs() - width) * between(0.3, 1.2)).abs() - between(0, 1)
    strap = torch.maximum(strap, (x.abs() - width - 5).abs() - 7)
    canvas.paint(strap, canvas.colour(), shown * sometimes(0.4))
    canvas.paint(shape, canvas.cloth(), shown | lowered)


def hand(canvas: Canvas, row: float, shown: Tensor) -> None:
    """Fingers in the face's own colour, lying across `row`."""
    between, over_eyes = canvas.between, row == EYE_ROW
    x, y = canvas.around(row, 3, 0.1 if over_eyes else 0.5)
    x = x * torch.where(canvas.sometimes(0.5), -1, 1)
    reach = between(32, 48) if over_eyes else between(22, 40)
    half, finger = between(13, 22), between(8, 12)
    ridge = ((y + x * y * between(0, 0.004)) * math.pi / finger + between(0, 3)).cos().abs()
    shape = rounded_box(x + 40 - 3 * ridge, y, reach + 40, half, between(4, 8))
    crease = (1 - ridge) ** 2 * between(0.1, 0.7) * ((x + between(10, 50)) / 6).sigmoid()
    skin = canvas.skin * between(0.75, 1.25) * (canvas.noise(6) * between(0.02, 0.15)).exp()
    canvas.paint(shape - 3, canvas.skin * 0.3, shown * between(0, 0.4))
    canvas.paint(shape, skin * (1 - crease), shown)


def shadows(canvas: Canvas) -> None:
    """Light from above, a brim's shadow, or stubble: dark, but the features show through."""
    between, sometimes = canvas.between, canvas.sometimes
    x, y = canvas.around(EYE_ROW, 1, 0.02)
    sockets = (-(((x.abs() - EYE_OFFSET) / between(9, 16)) ** 2) - (y / between(6, 11)) ** 2).exp()
    brim = ((between(3, 20) - y) / between(1, 6)).sigmoid()
    shadow = torch.where(sometimes(0.7), sockets, brim) * between(0.2, 0.7) * sometimes(0.2)
    x, y = canvas.around(MOUTH_ROW, 1, 0.02)
    lips = ((x / 16) ** 2 + (y / 5) ** 2).clamp(max=1)
    jaw = ((y + between(8, 16) + x.abs() * between(0, 0.3)) / 2).sigmoid() * lips
    stubble = jaw * (between(0.2, 0.7) + 0.08 * canvas.noise(40)) * sometimes(0.06)
    canvas.faces = canvas.faces * (1 - shadow) * (1 - stubble)


def clutter(canvas: Canvas, shown: Tensor) -> None:
    """A hat, or something beside the face, so that cloth alone is no sign of a cover."""
    between = canvas.between
    x, y = canvas.around(0, 2, 0.04)
    hat = y - between(15, 38) - x * x * between(-0.002, 0.008)
    side = between(33, 48) - torch.where(canvas.sometimes(0.5), x.abs(), x * between(-1, 1).sign())
    canvas.paint(torch.where(canvas.sometimes(0.5), hat, side), canvas.cloth(), shown)


def decorate(canvas: Canvas, covered: Tensor, share: float = 0.2) -> Tensor:
    """Covers about `share` of the eyes and of the mouths. Takes and returns [count, 2] flags."""
    sometimes = canvas.sometimes
    eyes, mouth = (flags.view(canvas.each) for flags in covered.unbind(1))
    new_eyes, new_mouth = sometimes(share) & ~eyes, sometimes(share) & ~mouth
    eye_kind, by_hand = canvas.between(0, 1), sometimes(0.17)
    shadows(canvas)
    clutter(canvas, sometimes(0.15))
    mask(canvas, new_mouth & ~by_hand, sometimes(0.06) & ~new_mouth & ~mouth)
    glasses(canvas, sometimes(0.12) & ~new_eyes & ~eyes, new_eyes & (eye_kind < 0.55))
    blindfold(canvas, new_eyes & (eye_kind >= 0.55) & (eye_kind < 0.85))
    hand(canvas, EYE_ROW, new_eyes & (eye_kind >= 0.85))
    hand(canvas, MOUTH_ROW, new_mouth & by_hand)
    return torch.cat([eyes | new_eyes, mouth | new_mouth], 1).flatten(1)
