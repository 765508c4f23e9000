"""Model-labelled ages, as the paper takes its own from DEX."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import trange

from ..crops import Crops, digest
from ..errors import InputError
from .age_table import MAX_AGE
from .foreign import ForeignNetwork

BATCH = 256
FEWEST_CLASSES = 50  # Fewer are age brackets or an embedding, not a class for each year.


def label(crops: Crops, model: ForeignNetwork, cache: Path) -> NDArray[np.float32]:
    file = model.path.stat()
    key = digest([crops.fingerprint, model.path.name, file.st_size, file.st_mtime, model.preprocessing])
    saved = cache / f"ages-{key}.npy"
    if not saved.exists():
        starts = trange(0, len(crops.names), BATCH, desc="labelling ages", leave=False, disable=None)
        batches = (torch.tensor(crops.pixels[start : start + BATCH]) for start in starts)
        years = torch.cat([_years(model(batch), model.path) for batch in batches])
        partial = saved.with_suffix(".partial.npy")
        np.save(partial, years.numpy())
        partial.replace(saved)
    ages: NDArray[np.float32] = np.load(saved)
    return ages


def _years(outputs: torch.Tensor, path: Path) -> torch.Tensor:
    """One output is the age; many are probabilities or logits of the ages 0, 1, 2 and so on."""
    classes = outputs.shape[1]
    if classes == 1:
        years = outputs[:, 0]
    elif FEWEST_CLASSES <= classes <= MAX_AGE + 1:
        are_probabilities = outputs.min() >= 0 and (outputs.sum(1) - 1).abs().max() < 1e-2
        odds = outputs if are_probabilities else outputs.softmax(1)
        years = odds @ torch.arange(classes, dtype=torch.float32)
    else:
        raise InputError(f"{path}: gives {classes} values, not an age or a class for each year")
    # Regression overshoots a little at the ends, but not by decades.
    if not ((years > -20) & (years < MAX_AGE + 20)).all():
        raise InputError(f"{path}: gives impossible ages; check --age-mean and --age-scale")
    return years.clamp(0, MAX_AGE)
