"""An ONNX network that the user names, run by ONNX Runtime on ArcFace crops."""

from dataclasses import dataclass
from pathlib import Path

import onnxruntime
import torch
from torch import Tensor
from torch.nn import functional

from ..errors import InputError
from ..photos import CROP

Window = tuple[float, float, float, float]  # x, y, width, height


@dataclass(frozen=True)
class Preprocessing:
    """The input is `(byte - mean) / scale`, as for `facerec-lab import`."""

    mean: tuple[float, ...] = (127.5,)
    scale: tuple[float, ...] = (127.5,)
    bgr: bool = False
    window: Window | None = None  # in the ArcFace crop; by default all of its height, centred


def cut(pictures: Tensor, shown: Window, wanted: Window, size: tuple[int, int]) -> Tensor:
    """Resamples pictures of one window of the crop to another, repeating their edge."""
    x, y, width, height = shown
    centre_x, centre_y = wanted[0] + wanted[2] / 2, wanted[1] + wanted[3] / 2
    rows = [
        [wanted[2] / width, 0, 2 * (centre_x - x) / width - 1],
        [0, wanted[3] / height, 2 * (centre_y - y) / height - 1],
    ]
    affine = torch.tensor([rows], device=pictures.device)
    grid = functional.affine_grid(affine, [1, 1, *size], align_corners=False)
    grid = grid.expand(len(pictures), -1, -1, -1)
    return functional.grid_sample(pictures.float(), grid, "bilinear", "border", align_corners=False)


class ForeignNetwork:
    def __init__(self, path: Path, preprocessing: Preprocessing) -> None:
        self.path, self.preprocessing = path, preprocessing
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
        path.stat()  # A missing file gets the system's own message.
        try:
            self.session = onnxruntime.InferenceSession(path, options)
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise InputError(f"{path}: not an ONNX network that can be run: {error}") from error
        inputs = self.session.get_inputs()
        shapes = [tensor.shape for tensor in inputs]
        if len(inputs) != 1 or len(shapes[0]) != 4 or shapes[0][1] != 3:
            raise InputError(f"{path}: needs one input of [N, 3, height, width], but has {shapes}")
        self.input_name: str = inputs[0].name
        batch, _, height, width = (side if isinstance(side, int) else 0 for side in shapes[0])
        self.one_at_a_time, self.size = batch == 1, (height or CROP, width or CROP)
        across = CROP * self.size[1] / self.size[0]
        self.window = preprocessing.window or ((CROP - across) / 2, 0, across, CROP)

    def prepare(self, crops: Tensor) -> Tensor:
        """The network's input, from crops that run from 0 to 255."""
        pictures = cut(crops, (0, 0, CROP, CROP), self.window, self.size)
        pictures = pictures.flip(1) if self.preprocessing.bgr else pictures
        mean, scale = (
            torch.tensor(values, device=crops.device).view(1, -1, 1, 1)
            for values in (self.preprocessing.mean, self.preprocessing.scale)
        )
        return (pictures - mean) / scale

    def __call__(self, crops: Tensor) -> Tensor:
        """The first output, a row for each crop."""
        inputs = self.prepare(crops).cpu().contiguous()
        rows = []
        for part in inputs.split(1 if self.one_at_a_time else 64):
            try:
                output = self.session.run(None, {self.input_name: part.numpy()})[0]
            except Exception as error:
                raise InputError(f"{self.path}: cannot run on a face: {error}") from error
            rows.append(torch.from_numpy(output).reshape(len(part), -1))
        return torch.cat(rows).float().to(crops.device)
