"""Turns a folder of photos into one array of aligned crops, kept on disk."""

import hashlib
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from . import photos, tools
from .errors import InputError


@dataclass(frozen=True)
class Crops:
    folder: Path
    names: list[Path]  # of the photos that have a face, from `folder`
    # [count, 3, 112, 112]. Memory-mapped: it may exceed memory, and processes share its pages.
    pixels: photos.Bytes
    fingerprint: str  # changes with the set of photos

    def save_sample(self, folder: Path, count: int = 256) -> None:
        """Writes crops from all over the set, for the importer to calibrate on.

        They keep their folders, by which the importer knows whose pairs are not strangers.
        """
        last = len(self.names) - 1
        for index in map(round, np.linspace(0, last, min(count, last + 1))):
            file = folder.joinpath(*self.names[index].parent.parts[:1], f"{index}.png")
            file.parent.mkdir(exist_ok=True)
            Image.fromarray(self.pixels[index].transpose(1, 2, 0)).save(file)


def load(folder: Path, cache: Path, aligned: bool, pack: Path | None = None) -> Crops:
    """`aligned` says that the photos are crops already. Otherwise `pack` finds the faces."""
    names = [path.relative_to(folder) for path in photos.find(folder)]
    if not names:
        raise InputError(f"{folder}: no photos in this folder")
    if cache.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{cache}: results cannot go inside the folder of photos")
    cache.mkdir(parents=True, exist_ok=True)
    files = {name: folder / name for name in names} if aligned else _align(folder, names, cache, pack)
    fingerprint = digest(f"{name} {path.stat().st_size}" for name, path in files.items())
    array = cache / f"crops-{fingerprint}.npy"
    if not array.exists():
        _gather(list(files.values()), array)
    return Crops(folder, list(files), np.load(array, mmap_mode="r"), fingerprint)


def digest(parts: Iterable[object]) -> str:
    """A short name for a cached result that depends on `parts`."""
    return hashlib.sha256(os.fsencode("\0".join(map(str, parts)))).hexdigest()[:12]


def _align(folder: Path, names: list[Path], cache: Path, pack: Path | None) -> dict[Path, Path]:
    crops = cache / f"aligned-{digest([folder.resolve(), pack and pack.resolve()])}"
    files = {name: crops / f"{name}.png" for name in names}
    if not all(path.exists() for path in files.values()):
        tools.align(folder, crops, len(names), pack)
    files = {name: path for name, path in files.items() if path.exists()}
    if not files:
        raise InputError(f"{folder}: no face was found in any photo")
    if missing := len(names) - len(files):
        print(f"{missing} of {len(names)} photos gave no face and are left out", file=sys.stderr)
    return files


def _gather(files: list[Path], array: Path) -> None:
    partial = array.with_suffix(f".{os.getpid()}.partial")
    shape = (len(files), 3, photos.CROP, photos.CROP)
    try:
        pixels = np.lib.format.open_memmap(partial, "w+", np.uint8, shape)
        for index, crop in enumerate(photos.in_parallel(photos.read_crop, files, "reading crops")):
            pixels[index] = crop
        pixels.flush()
        partial.replace(array)
    finally:
        partial.unlink(missing_ok=True)
