"""Label files: a JSON object a line, as `facerec detect --json` prints them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

Floats = NDArray[np.float32]

FIVE, MESH = 5, 27
# Where each landmark goes in a mirror. The mesh has nine left-right pairs, then the midline.
MIRROR = [1, 0, 2, 4, 3] + [FIVE + (i ^ 1 if i < 18 else i) for i in range(MESH)]


@dataclass(frozen=True)
class Face:
    """In pixels, whose centres are at whole numbers. NaN marks what the label does not give."""

    box: Floats  # centre x and y, width, height
    landmarks: Floats  # [32, 2]
    openness: Floats  # of the eye at the picture's left, and of the other
    pose: Floats  # yaw and pitch, in degrees
    ignored: bool  # neither a face to find nor a mistake to report


@dataclass(frozen=True)
class Photo:
    path: Path
    faces: list[Face]


def read(file: Path) -> list[Photo]:
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError as error:
        raise InputError(f"{file}: not UTF-8 text") from error
    found = []
    for number, line in enumerate(lines, 1):
        try:
            # `facerec` prints an error in place of the faces of a photo that it cannot read.
            if line.strip() and "error" not in (record := _object(json.loads(line))):
                found.append(_photo(record, file.parent))
        except json.JSONDecodeError as error:
            raise InputError(f"{file}: line {number}: not JSON: {error.msg}") from error
        except InputError as error:
            raise InputError(f"{file}: line {number}: {error}") from error
    if not found:
        raise InputError(f"{file}: no labelled photos")
    return found


def _object(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError("a photo and each of its faces must be JSON objects")
    return value


def _photo(record: dict[str, Any], folder: Path) -> Photo:
    name, faces = record.get("file"), record.get("faces")
    if not isinstance(name, str) or not isinstance(faces, list):
        raise InputError('needs "file", a path, and "faces", a list')
    for path in (folder / name, Path(name)):
        if path.is_file():
            return Photo(path, [_face(_object(face)) for face in faces])
    raise InputError(f"{name} is neither beside the labels nor in the current folder")


def _face(face: dict[str, Any]) -> Face:
    box = _numbers(face, "box", (4,))
    if not (box[2:] > 0).all():
        raise InputError('a face needs "box": [x, y, width, height], with a size above 0')
    box[:2] += box[2:] / 2
    one_for_both = not isinstance(face.get("eye_openness"), list)
    return Face(
        box,
        np.vstack([_numbers(face, "points", (FIVE, 2)), _numbers(face, "mesh", (MESH, 2))]),
        np.resize(_numbers(face, "eye_openness", () if one_for_both else (2,)), 2),
        np.stack([_numbers(face, "yaw", ()), _numbers(face, "pitch", ())]),
        bool(face.get("ignore")),
    )


def _numbers(face: dict[str, Any], key: str, shape: tuple[int, ...]) -> Floats:
    if face.get(key) is None:
        return np.full(shape, np.nan, np.float32)
    try:
        values = np.array(face[key], np.float32)
        if values.shape == shape and np.isfinite(values).all():
            return values
    except (TypeError, ValueError):
        pass
    wanted = f"{' x '.join(map(str, shape))} numbers" if shape else "a number"
    raise InputError(f'"{key}" must be {wanted}')
