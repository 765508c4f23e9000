"""Expected values are worked out from the paper's equations, not by the code under test."""

import math

import pytest
import torch

from facerec_train.embedder import losses

# Degrees, and (-1)^k cos(4 theta) - 2k: the ends and the inside of each of the four branches.
PSI = [
    (0, 1.0),
    (15, 0.5),
    (30, -0.5),
    (45, -1.0),
    (60, -1.5),
    (75, -2.5),
    (90, -3.0),
    (105, -3.5),
    (120, -4.5),
    (135, -5.0),
    (150, -5.5),
    (165, -6.5),
    (180, -7.0),
]


def at(*degrees):
    radians = torch.tensor(degrees, dtype=torch.float64).deg2rad()
    return torch.stack([radians.cos(), radians.sin()], 1)


@pytest.mark.parametrize(("degrees", "psi"), PSI)
def test_psi(degrees, psi):
    assert losses.psi(at(degrees)[:, 0]).item() == pytest.approx(psi)


@pytest.mark.parametrize("m", [1, 2, 3, 4])
def test_psi_falls_without_a_jump_and_has_a_finite_slope(m):
    cosines = torch.linspace(0, math.pi, 1001, dtype=torch.float64).cos().requires_grad_()
    values = losses.psi(cosines, m)
    values.sum().backward()
    assert -0.02 < values.diff().min() <= values.diff().max() < 0
    assert values[-1].item() == pytest.approx(1 - 2 * m)
    assert cosines.grad.isfinite().all()


@pytest.mark.parametrize(("degrees", "psi"), PSI)
def test_identity_loss_is_equation_3(degrees, psi):
    # The rivals are at 60 and 90 degrees. The lengths of the weights must not matter.
    weights = at(60, degrees, -90) * torch.tensor([[2.0], [5.0], [0.1]])
    own = math.exp(32 * psi)
    expected = -math.log(own / (own + math.exp(32 * 0.5) + math.exp(0)))
    loss = losses.identity_loss(at(0), weights, torch.tensor([1]))
    assert loss.item() == pytest.approx(expected, rel=1e-6)


def test_blend_mixes_in_the_cosine():
    # (5 cos 60 + psi 60) / 6 = 1/6, against a rival at 90 degrees.
    loss = losses.identity_loss(at(0), at(60, 90), torch.tensor([0]), blend=5)
    assert loss.item() == pytest.approx(math.log(1 + math.exp(-32 / 6)))


def test_a_photo_of_nobody_adds_nothing():
    loss = losses.identity_loss(at(0, 33), at(15, -60), torch.tensor([0, losses.NOBODY]))
    assert loss.item() == pytest.approx(math.log(2) / 2)


def test_age_loss_is_equation_2():
    x_age, x_id = losses.decompose(torch.tensor([[3.0, 4.0], [0.0, 10.0]]))
    torch.testing.assert_close(x_id, torch.tensor([[0.6, 0.8], [0.0, 1.0]]))
    # f = 2n + 1 gives 11 and 21: errors of 3 and -4, over 2M = 4.
    assert losses.age_loss(2 * x_age + 1, torch.tensor([8.0, 25.0])).item() == 25 / 4


def test_an_unknown_age_adds_nothing():
    predicted = torch.tensor([11.0, 21.0], requires_grad=True)
    losses.age_loss(predicted, torch.tensor([8.0, math.nan])).backward()
    assert predicted.grad.tolist() == [1.5, 0]
