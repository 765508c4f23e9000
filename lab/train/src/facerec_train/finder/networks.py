"""The detector and the landmarker, and the meaning of their outputs."""

import torch
from torch import Tensor, nn

from ..layers import Head, Network, Residual, conv, separable, stage, whole_map

STRIDES = (8, 16, 32)
SCENE = 160  # the side of the detector's training pictures

# A detector cell. Places are in strides from its centre, and sizes are logarithms of strides.
SCORE, CENTRE, SIZE, POINTS, CELL = 0, slice(1, 3), slice(3, 5), slice(5, 15), 15

# The landmarker's output: five points, then 27 more, from the middle of its crop.
PRESENCE, LANDMARKS, OPENNESS, POSE, OUTPUTS = 0, slice(1, 65), slice(65, 67), slice(67, 69), 69
PIXELS_PER_UNIT, DEGREES_PER_UNIT = 16.0, 30.0
CROP = 80
MIDDLE = (CROP - 1) / 2


class Detector(Network):
    input_size = (SCENE, SCENE)
    any_input_size = True
    output_names = tuple(f"stride{stride}" for stride in STRIDES)

    def __init__(self) -> None:
        super().__init__()
        self.to8 = nn.Sequential(conv(3, 16, 3, 2), stage(16, 32, 1), stage(32, 64, 3))
        self.to16, self.to32 = stage(64, 96, 4), stage(96, 128, 3)
        self.down16, self.down8 = conv(128, 96), conv(96, 64)
        self.mix16, self.mix8 = Residual(96), Residual(64)
        self.double_size = nn.Upsample(scale_factor=2)
        prior = torch.zeros(CELL)
        prior[SCORE], prior[SIZE] = -4.5, 1.2  # Faces are rare, and about three cells across.
        self.heads = nn.ModuleList(
            nn.Sequential(separable(inputs, width), Head(width, CELL, prior))
            for inputs, width in ((64, 48), (96, 96), (128, 96))
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        fine = self.to8(x)
        middle = self.to16(fine)
        coarse = self.to32(middle)
        middle = self.mix16(middle.add(self.double_size(self.down16(coarse))))
        fine = self.mix8(fine.add(self.double_size(self.down8(middle))))
        return [head(maps) for head, maps in zip(self.heads, (fine, middle, coarse), strict=True)]


class Landmarker(Network):
    input_size = (CROP, CROP)

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(3, 16, 3, 2),
            Residual(16),
            stage(16, 48, 3),
            stage(48, 96, 5),
            stage(96, 160, 3),
            conv(160, 320),
            whole_map(320, (5, 5)),
            conv(320, 160),
        )
        self.head = Head(160, OUTPUTS)

    def forward(self, x: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.body(x))
        return outputs
