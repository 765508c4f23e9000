"""Who is in each crop, and in what order training sees them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..crops import Crops
from ..loop import Step
from .losses import NOBODY

PERSON_AND_AGE = re.compile(r"([0-9]+)[Aa]([0-9]{1,2})[A-Za-z]?")  # FG-NET's 001A43.jpg


@dataclass(frozen=True)
class People:
    crops: Crops
    identities: NDArray[np.int64]  # from 0, or NOBODY
    ages: NDArray[np.float32]  # years, or NaN

    @staticmethod
    def of(crops: Crops) -> "People":
        """A person is a folder, or the start of a name like 001A43.jpg, as for `facerec eval`."""
        labels = [_person_and_age(name) for name in crops.names]
        persons = sorted({person for person, _ in labels if person is not None})
        numbers = {person: number for number, person in enumerate(persons)}
        identities = [NOBODY if person is None else numbers[person] for person, _ in labels]
        return People(crops, np.array(identities), np.array([age for _, age in labels], np.float32))

    @property
    def count(self) -> int:
        return int(self.identities.max()) + 1

    def first_nameless(self) -> Path | None:
        nameless = np.flatnonzero(self.identities == NOBODY)
        return self.crops.folder / self.crops.names[nameless[0]] if len(nameless) else None

    def batch(self, step: Step, seed: int) -> tuple[Tensor, Tensor, Tensor]:
        """Crops from 0 to 255, identities and ages. Each epoch shows every photo once."""
        size = len(self.identities)
        epochs, places = np.divmod(step.position + np.arange(step.count), size)
        picks = np.concatenate(
            [_shuffle(size, seed, epoch)[places[epochs == epoch]] for epoch in np.unique(epochs)]
        )
        return (
            torch.as_tensor(self.crops.pixels[picks]).float(),
            torch.as_tensor(self.identities[picks]),
            torch.as_tensor(self.ages[picks]),
        )


def _person_and_age(name: Path) -> tuple[str | None, float]:
    if len(name.parts) > 1:
        return name.parts[0], np.nan
    # A crop's name keeps its photo's suffix: 001A43.jpg.png.
    named = PERSON_AND_AGE.fullmatch(name.name.partition(".")[0])
    return (named[1], float(named[2])) if named else (None, np.nan)


@lru_cache(maxsize=2)
def _shuffle(size: int, seed: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(size)
