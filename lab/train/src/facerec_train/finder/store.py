"""Labelled photos, held on the training device so that scenes are composed there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from .. import photos
from ..errors import InputError
from .labels import FIVE, Photo
from .networks import MIDDLE

LEVELS = 4
# Photos are shrunk, to save memory, until their smallest face or their longer side fits.
TALLEST_FACE, LONGEST_SIDE = 160, 640
ARCFACE = [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j]

Kind = Literal["face", "landmarks", "background"]
NEEDS: dict[Kind, str] = {
    "face": "a face",
    "landmarks": 'a face with "points"',
    "background": 'a photo without people, listed with "faces": []',
}


@dataclass(frozen=True)
class Pyramid:
    photo: Photo  # with labels for the largest level
    pixels: NDArray[np.int32]  # RGBA, level after level
    sizes: list[tuple[int, int]]


class Store:
    """Every photo at four sizes, in one flat array, and a row for every face."""

    def __init__(self, sources: Sequence[Sequence[Photo]], device: torch.device) -> None:
        """Each source gets an equal share of the draws, so that a small one is not swamped."""
        listed = [photo for source in sources for photo in source]
        pyramids = list(photos.in_parallel(_pyramid, listed, "reading photos"))
        faces = [face for pyramid in pyramids for face in pyramid.photo.faces]
        if not faces:
            raise InputError(f"the labels need {NEEDS['face']}")
        self.paths = [photo.path for photo in listed if photo.faces]
        with device:
            self.pixels = torch.as_tensor(np.concatenate([p.pixels for p in pyramids]))
            sizes = torch.tensor([pyramid.sizes for pyramid in pyramids])
            areas = sizes.prod(2)
            self.size, self.start = sizes.float(), areas.flatten().cumsum(0).view_as(areas) - areas

            self.face_count = torch.tensor([len(photo.faces) for photo in listed])
            self.first_face = self.face_count.cumsum(0) - self.face_count
            self.most_faces = int(self.face_count.max())
            self.photo_of = torch.repeat_interleave(self.face_count)
            self.box = torch.tensor(np.array([face.box for face in faces]))
            self.landmarks = torch.tensor(np.array([face.landmarks for face in faces]))
            self.openness = torch.tensor(np.array([face.openness for face in faces]))
            self.pose = torch.tensor(np.array([face.pose for face in faces]))
            self.wanted = torch.tensor([not face.ignored for face in faces])
            source = torch.repeat_interleave(torch.tensor([len(each) for each in sources]))
        self._cumulative = self._odds(source)

    def draw(self, kind: Kind, count: int) -> Tensor:
        """Rows of faces or, for backgrounds, of photos."""
        if kind not in self._cumulative:
            raise InputError(f"the labels need {NEEDS[kind]}")
        cumulative = self._cumulative[kind]
        places = torch.rand(count, dtype=torch.float64) * cumulative[-1]
        return torch.searchsorted(cumulative, places, right=True)

    def _odds(self, source: Tensor) -> dict[Kind, Tensor]:
        closed = (self.openness < 0.45).any(1)
        turned = (self.pose[:, 0].abs() > 27) | (self.pose[:, 1].abs() > 17)
        rarity = 1 + 2.0 * closed + 0.7 * turned
        marked = self.wanted & ~self.landmarks[:, 0, 0].isnan()
        weights: dict[Kind, tuple[Tensor, Tensor]] = {
            "face": (self.wanted.double(), source[self.photo_of]),
            "landmarks": (marked * rarity.double(), source[self.photo_of]),
            "background": ((self.face_count == 0).double(), source),
        }
        return {
            kind: (weight / owner.bincount(weight)[owner].clamp(min=1)).cumsum(0)
            for kind, (weight, owner) in weights.items()
            if weight.any()
        }


def ideal_crop(landmarks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The landmarker's crop of each face: its centre, photo pixels to a crop pixel, and angle."""
    template = torch.tensor(ARCFACE) * 0.625 + (4.5 - 2.5j)
    points = torch.view_as_complex(landmarks[:, :FIVE].contiguous())
    # In complex numbers, the least-squares similarity is a linear regression.
    spread = template - template.mean()
    factor = (points * spread.conj()).sum(1) / torch.view_as_real(spread).square().sum()
    centre = points.mean(1) + factor * (complex(MIDDLE, MIDDLE) - template.mean())
    return (torch.view_as_real(centre), factor.real.hypot(factor.imag), factor.imag.atan2(factor.real))


def _pyramid(photo: Photo) -> Pyramid:
    picture = photos.read(photo.path).convert("RGBA")
    smallest = min((float(face.box[3]) for face in photo.faces), default=1.0)
    scale = min(1.0, LONGEST_SIDE / max(picture.size), TALLEST_FACE / smallest)
    sizes = [
        (max(2, round(picture.width * factor)), max(2, round(picture.height * factor)))
        for factor in (scale / 2**level for level in range(LEVELS))
    ]
    levels = [np.asarray(picture.resize(size, Image.Resampling.HAMMING)).ravel() for size in sizes]
    ratio = np.divide(sizes[0], picture.size, dtype=np.float32)
    faces = [
        replace(
            face,
            box=np.concatenate([(face.box[:2] + 0.5) * ratio - 0.5, face.box[2:] * ratio]),
            landmarks=(face.landmarks + 0.5) * ratio - 0.5,
        )
        for face in photo.faces
    ]
    return Pyramid(replace(photo, faces=faces), np.concatenate(levels).view(np.int32), sizes)
