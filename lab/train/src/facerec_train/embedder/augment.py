"""The faces that distillation shows. Pictures are ArcFace crops from 0 to 1."""

import torch
from torch import Tensor
from torch.nn import functional

from ..photos import CROP
from ..randomness import chance, normal, smooth_noise, uniform


def invent(faces: Tensor, kept: int) -> Tensor:
    """Moves and recolours all faces, and makes new people of all but the first `kept`.

    Blending two aligned faces, or bending one, gives a person that the data does not hold and
    that the teacher can still describe.
    """
    count, each = len(faces), (len(faces), 1, 1, 1)
    new = (torch.arange(count) >= kept).view(each)
    in_patches = torch.sigmoid(3 * smooth_noise(count, 1, 4, CROP))
    share = torch.where(chance(each, 0.5), uniform(each, 0, 0.5), in_patches)
    faces = torch.lerp(faces, faces.roll(1, 0), share * (new & chance(each, 0.75)))

    angle, zoom = uniform(count, -0.07, 0.07), uniform(count, 0.95, 1.05)
    dx, dy = uniform((2, count), -0.035, 0.035)
    cos, sin, mirror = zoom * angle.cos(), zoom * angle.sin(), 1 - 2 * chance(count, 0.5).float()
    affine = torch.stack([cos * mirror, -sin * mirror, dx, sin, cos, dy], 1).view(count, 2, 3)
    bend = smooth_noise(count, 2, 7, CROP) * uniform(each, 0, 0.035) * (new & chance(each, 0.6))
    grid = functional.affine_grid(affine, list(faces.shape), align_corners=False)
    grid = grid + bend.permute(0, 2, 3, 1)
    faces = functional.grid_sample(faces, grid, "bicubic", "border", align_corners=False)

    saturation = uniform(each, 0.6, 1.3) * chance(each, 0.94)
    faces = torch.lerp(faces.mean(1, keepdim=True), faces, saturation).clamp(1e-3, 1)
    gain = uniform(each, 0.8, 1.15) + normal((count, 3, 1, 1), 0.04)
    return (faces ** uniform(each, -0.3, 0.3).exp() * gain).clamp(0, 1)


def spoil(faces: Tensor) -> Tensor:
    """Blur, poor light and noise. The student alone sees them, and must give the clean answer."""
    count, each = len(faces), (len(faces), 1, 1, 1)
    halved = functional.avg_pool2d(faces, 3, 2, 1, count_include_pad=False)
    soft = functional.interpolate(halved, CROP, mode="bilinear", align_corners=True)
    faces = torch.lerp(faces, soft, chance(each, 0.2) * uniform(each, -0.7, 1))
    light = (0.3 * smooth_noise(count, 1, 3, CROP)).exp() * uniform(each, 0.25, 1.1)
    faces = faces * torch.where(chance(each, 0.2), light, 1.0)
    noise = torch.randn_like(faces) * uniform(each, 0, 0.03) * chance(each, 0.2)
    return (faces + noise).clamp(0, 1)
