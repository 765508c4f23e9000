"""The equations of Wang et al. 2018, "Orthogonal Deep Features Decomposition for Age-Invariant
Face Recognition", in the paper's terms.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

MARGIN = 4  # m
SCALE = 32.0  # s
NOBODY = -1  # the identity of a photo that has none


def decompose(x: Tensor) -> tuple[Tensor, Tensor]:
    """Equation 1: `x_age`, the length, and `x_id`, the direction."""
    return x.norm(dim=1), functional.normalize(x)


def age_loss(predicted: Tensor, z: Tensor) -> Tensor:
    """Equation 2, given f(n_x). A photo whose age `z` is NaN adds nothing."""
    error = torch.where(z.isnan(), 0.0, predicted - z.nan_to_num())
    return error.square().mean() / 2


def psi(cos_theta: Tensor, m: int = MARGIN) -> Tensor:
    """(-1)^k cos(m theta) - 2k, for theta from k pi / m to (k + 1) pi / m."""
    k = (m * cos_theta.detach().clamp(-1, 1).acos() / math.pi).floor().clamp(max=m - 1)
    # Chebyshev's recurrence gives cos(m theta) without acos, whose slope is infinite at the ends.
    previous, cos_m_theta = torch.ones_like(cos_theta), cos_theta
    for _ in range(m - 1):
        previous, cos_m_theta = cos_m_theta, 2 * cos_theta * cos_m_theta - previous
    return (1 - 2 * (k % 2)) * cos_m_theta - 2 * k


def identity_loss(x_id: Tensor, weights: Tensor, y: Tensor, blend: float = 0.0) -> Tensor:
    """Equation 3. A photo whose identity `y` is NOBODY adds nothing.

    `blend` is SphereFace's aid to convergence: that many parts of cos(theta) to one of psi.
    """
    cosines = x_id @ functional.normalize(weights).T
    own = y.clamp(min=0)[:, None]
    cos_theta = cosines.gather(1, own)
    target = (blend * cos_theta + psi(cos_theta)) / (1 + blend)
    return softmax_loss(SCALE * cosines.scatter(1, own, target), y)


def softmax_loss(logits: Tensor, y: Tensor) -> Tensor:
    return functional.cross_entropy(logits, y, ignore_index=NOBODY, reduction="sum") / len(y)


# f(n_x) = k n_x + b is learnt as a slope and a height at a typical length, which unlike k and b
# are nearly independent.
TYPICAL_LENGTH, TYPICAL_AGE, YEARS_PER_HEIGHT = 22.0, 35.0, 10.0
FIRST_AGE_LINE = (3.0, 0.0)


def slope_and_intercept(age_line: Tensor) -> tuple[Tensor, Tensor]:
    """The paper's k and b."""
    slope, height = age_line
    return slope, TYPICAL_AGE + YEARS_PER_HEIGHT * height - slope * TYPICAL_LENGTH


def age_metadata(age_line: Tensor) -> dict[str, str]:
    k, b = slope_and_intercept(age_line.detach().double())
    return {"age_slope": f"{k:.5f}", "age_intercept": f"{b:.5f}"}
