"""The occlusion network and its objective."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..camera import photograph
from ..layers import Head, Network, conv, fast_precision, stage, whole_map
from ..loop import Losses, Step, Task
from ..photos import CROP
from ..randomness import chance, normal, uniform
from .covers import Canvas, decorate

SIDE = CROP // 2
# A false alarm locks an owner out, while a missed cover still has to match the template.
FALSE_ALARM_COST = 4.0


class Occlusion(Network):
    """An ArcFace crop averaged 2x2 in; the logits of "eyes covered" and "mouth covered" out."""

    input_size = (SIDE, SIDE)

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(3, 16, 3, 2),
            stage(16, 32, 2),
            stage(32, 64, 3),
            stage(64, 96, 1),
            conv(96, 128),
            whole_map(128, (4, 4)),
            conv(128, 64),
            Head(64, 2),
        )

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.body(x)
        return logits


class OcclusionTask(Task):
    def __init__(self, crops: Tensor, covered: Tensor) -> None:
        """`crops` are bytes, and `covered` their [count, 2] flags, both on the training device."""
        super().__init__()
        self.net = Occlusion()
        self.crops, self.covered = crops, covered
        # Real covers are scarce, so each kind gets a fixed share of the batch.
        kind = covered[:, 0] + 2 * covered[:, 1]
        shares = torch.tensor([0.83, 0.11, 0.055, 0.005], device=crops.device)
        self.odds = shares[kind] / kind.bincount(minlength=4)[kind]

    def settings(self) -> dict[str, object]:
        return {"photos": len(self.crops)}

    def forward(self, step: Step) -> Losses:
        picks = torch.multinomial(self.odds, step.count, replacement=True)
        pictures, covered = draw(self.crops[picks], self.covered[picks])
        with fast_precision(pictures):
            logits = self.net(pictures / 127.5 - 1).flatten(1)
        # The soft target bounds the logits, and with them the pull of a wrong label.
        errors = functional.binary_cross_entropy_with_logits(
            logits, covered * 0.998 + 0.001, reduction="none"
        )
        eyes, mouth = (errors * torch.where(covered, 1.0, FALSE_ALARM_COST)).mean(0)
        return {"loss": eyes + mouth, "eyes": eyes, "mouth": mouth}


def draw(crops: Tensor, covered: Tensor) -> tuple[Tensor, Tensor]:
    """Half-size training pictures from 0 to 255, and their flags."""
    count = len(crops)
    canvas = misalign(crops)
    covered = decorate(canvas, covered)
    centre = torch.full((count, 2), SIDE / 2)
    taken = photograph(canvas.faces, centre, uniform(count, 18, 30), max_blur=2.5)
    return torch.where(chance(canvas.each, 0.2), canvas.faces * 255, taken), covered


def misalign(crops: Tensor) -> Canvas:
    """Mirrors, moves and halves the faces. A covered face's landmarks are unsure."""
    count = len(crops)
    error = uniform(count, 0, 1.5)
    angle, zoom = normal(count, 0.07) * error, (normal(count, 0.06) * error).exp()
    dx, dy = normal((2, count), 0.045) * error
    cos, sin, mirror = zoom * angle.cos(), zoom * angle.sin(), 1 - 2 * chance(count, 0.5).float()
    affine = torch.stack([cos * mirror, -sin, dx, sin * mirror, cos, dy], 1).view(count, 2, 3)
    grid = functional.affine_grid(affine, list(crops.shape), align_corners=False)
    faces = functional.grid_sample(crops / 255, grid, padding_mode="border", align_corners=False)
    places = (functional.avg_pool2d(grid.permute(0, 3, 1, 2), 2) + 1) * CROP / 2 - 0.5
    return Canvas(functional.avg_pool2d(faces, 2).contiguous(), places[:, :1], places[:, 1:])
