"""Finding and decoding pictures."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from tqdm import tqdm

from .errors import InputError

CROP = 112
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".pgm", ".ppm", ".tif", ".tiff"}


def find(folder: Path) -> list[Path]:
    """The pictures in a folder and below it, sorted, without hidden ones."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder")
    found: list[Path] = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            found += find(path)
        elif path.suffix.lower() in SUFFIXES:
            found.append(path)
    return found


def read(path: Path) -> Image.Image:
    """RGB, turned upright by its EXIF tag as `facerec` does."""
    try:
        with Image.open(path) as picture:
            return ImageOps.exif_transpose(picture).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot read the picture: {error}") from error


def read_crops(paths: Sequence[Path]) -> torch.Tensor:
    """ArcFace crops as bytes, [count, 3, 112, 112]."""
    crops = np.empty((len(paths), CROP, CROP, 3), np.uint8)

    def fill(index: int) -> None:
        crop = read(paths[index])
        if crop.size != (CROP, CROP):
            raise InputError(
                f"{paths[index]}: an aligned crop is {CROP}x{CROP}, not {crop.width}x{crop.height}"
            )
        crops[index] = np.asarray(crop)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        filled = pool.map(fill, range(len(paths)))
        for _ in tqdm(filled, "reading crops", len(paths), leave=False, disable=None):
            pass
    return torch.from_numpy(crops).permute(0, 3, 1, 2)
