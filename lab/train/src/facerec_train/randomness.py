"""Random tensors. `shape` is usually `(count, 1, 1, 1)`: one draw for each picture of a batch."""

import math

import torch
from torch import Tensor
from torch.nn.functional import interpolate

Shape = int | tuple[int, ...]


def uniform(shape: Shape, low: float = 0.0, high: float = 1.0) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def log_uniform(shape: Shape, low: float, high: float) -> Tensor:
    return uniform(shape, math.log(low), math.log(high)).exp()


def normal(shape: Shape, deviation: float) -> Tensor:
    return torch.empty(shape).normal_(0, deviation)


def chance(shape: Shape, probability: float) -> Tensor:
    return torch.rand(shape) < probability


def smooth_noise(count: int, channels: int, cells: int, size: int) -> Tensor:
    """Square pictures that vary by about 1 from one of `cells` places across to the next."""
    coarse = torch.randn(count, channels, cells, cells)
    return interpolate(coarse, size, mode="bilinear", align_corners=True)
