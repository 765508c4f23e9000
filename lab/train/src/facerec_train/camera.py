"""Random light, lens and sensor. Pictures are [count, 3, height, width], from 0 to 1."""

import math

import torch
from torch import Tensor
from torch.nn.functional import conv2d, interpolate, pad

from .randomness import chance, log_uniform, normal, uniform


def photograph(pictures: Tensor, centre: Tensor, radius: Tensor, max_blur: float) -> Tensor:
    """Returns 0 to 255. A back light leaves in shadow what is within `radius` of `centre`."""
    each = (len(pictures), 1, 1, 1)
    in_colour = chance(each, 0.85)
    grey = (pictures * normal((len(pictures), 3, 1, 1), 0.5).softmax(1)).sum(1, keepdim=True)
    pictures = torch.lerp(grey, pictures, in_colour * uniform(each, 0.55, 1.3))
    pictures = pictures.clamp(1e-4, 1) ** normal(each, 0.25).exp()

    backlit = chance(each, 0.1)
    dark = chance(each, 0.15) & ~backlit
    exposure = torch.where(dark, log_uniform(each, 0.07, 0.6), log_uniform(each, 0.7, 1.35))
    tint = (normal((len(pictures), 3, 1, 1), 0.18) * uniform(each) * in_colour).exp()
    light = _uneven_light(pictures, centre, radius, backlit)
    pictures = (pictures * light * (exposure * tint)).clamp(max=1)
    haze = chance(each, 0.25) * uniform(each, 0, 0.45) * exposure.clamp(max=1)
    pictures = 0.7 * haze + pictures * (1 - haze)

    # Going beyond the original, away from its blurred copy, sharpens as phones do.
    softness = torch.where(chance(each, 0.25), 1.0, chance(each, 0.3) * uniform(each, -0.9, 0))
    pictures = torch.lerp(pictures, _blur(pictures, max_blur), softness)

    grain = chance(each, 0.5) * uniform(each) ** 2 * 0.045 * exposure.sqrt()
    noise = torch.randn_like(pictures[:, :1]) + torch.randn_like(pictures) * (0.5 * in_colour)
    return ((pictures + noise * grain).clamp(0, 1) * 255).round()


def _uneven_light(pictures: Tensor, centre: Tensor, radius: Tensor, backlit: Tensor) -> Tensor:
    count, _, height, width = pictures.shape
    each = (count, 1, 1, 1)
    patches = torch.randn(count, 1, 4, 4) * chance(each, 0.5) * uniform(each, 0, 0.55)
    dx = (torch.arange(width) - centre[:, 0].view(each)) / radius.view(each)
    dy = (torch.arange(height)[:, None] - centre[:, 1].view(each)) / radius.view(each)
    silhouette = 0.7 - 2.4 * torch.sigmoid(5 - 4 * (dx * dx + dy * dy))
    light = interpolate(patches, (height, width), mode="bilinear")
    return (light + backlit * uniform(each) * silhouette).exp()


def _blur(pictures: Tensor, max_sigma: float) -> Tensor:
    """An oval Gaussian at any angle, which stands for both defocus and motion."""
    count, each = len(pictures), (len(pictures), 1, 1)
    reach = math.ceil(1.75 * max_sigma)
    taps, angle = torch.arange(-reach, reach + 1), uniform(each, 0, math.pi)
    sigma = uniform(each, 0.5, max_sigma)
    along = (taps * angle.cos() + taps[:, None] * angle.sin()) / sigma
    across = (taps[:, None] * angle.cos() - taps * angle.sin()) / (sigma * uniform(each, 0.4, 1))
    kernels = (-0.5 * (along**2 + across**2)).flatten(1).softmax(1).view_as(along)
    # With pictures as channels, one grouped convolution gives each its own kernel.
    padded = pad(pictures, [reach] * 4, "replicate").transpose(0, 1).contiguous()
    return conv2d(padded, kernels[:, None], groups=count).transpose(0, 1)
