"""Compares embedders on one folder of people, with intervals from a bootstrap over the people."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from ..errors import InputError
from .foreign import ForeignNetwork, Preprocessing
from .losses import decompose
from .people import People

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

FARS = (1e-3, 1e-2)
HEADINGS = (*(f"TAR at FAR {far:g}" for far in FARS), "Rank-1")


def resample(people: int, times: int) -> Floats:
    """How often each person is drawn, [1 + times, people]. The first row is the set as it is."""
    draws = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), times)
    return np.vstack([np.ones(people), draws])


def measure(directions: Floats, identities: Integers, draws: Floats) -> Floats:
    """HEADINGS, in percent, for each row of `draws`. Rank-1 searches all the other photos."""
    scores = directions @ directions.T
    first, second = np.triu_indices(len(scores), 1)
    order = np.argsort(-scores[first, second], kind="stable")
    one, other = identities[first[order]], identities[second[order]]
    genuine, impostor = np.flatnonzero(one == other), np.flatnonzero(one != other)
    # Only the highest impostors can set a threshold. The margin allows for an unlucky draw.
    impostor = impostor[: round(20 * max(FARS) * len(impostor)) + 100]

    np.fill_diagonal(scores, -np.inf)
    sizes = np.bincount(identities)
    probes = sizes * (sizes > 1)
    hits = np.bincount(identities, identities[scores.argmax(1)] == identities)

    rows = []
    for weight in draws:
        impostors = ((weight @ sizes) ** 2 - (weight * sizes) @ (weight * sizes)) / 2
        false_accepts = np.cumsum(weight[one[impostor]] * weight[other[impostor]])
        refused = np.searchsorted(false_accepts, np.multiply(FARS, impostors), side="right")
        limits = impostor[refused.clip(max=len(impostor) - 1)]
        pairs = weight[one[genuine]]
        tars = [pairs[genuine < limit].sum() / max(pairs.sum(), 1) for limit in limits]
        rows.append([*tars, weight @ hits / max(weight @ probes, 1)])
    return np.array(rows, np.float64) * 100.0


def table(people: People, entries: Sequence[Path], resamples: int) -> str:
    """Markdown. An entry is an ONNX file, or a folder of runs whose figures are averaged."""
    if nameless := people.first_nameless():
        raise InputError(f"{nameless}: not in a person's folder, nor named like 001A43.jpg")
    if people.count < 2 or people.count == len(people.identities):
        raise InputError(f"{people.crops.folder}: needs two people, and two photos of someone")
    draws = resample(people.count, resamples)
    results = [(entry, *_evaluate(people, entry, draws)) for entry in entries]
    rows = [["Network", *HEADINGS, "Length against age, r"], ["---"] * (len(HEADINGS) + 2)]
    for entry, figures, correlation in results:
        shown = "" if np.isnan(correlation) else f"{correlation:.2f}"
        rows.append([str(entry), *_intervals(figures, ".1f"), shown])
    # The same draws serve every network, so a difference has a tighter interval than either side.
    for (earlier, before, _), (entry, after, _) in pairwise(results):
        rows.append([f"{entry} less {earlier}", *_intervals(after - before, "+.1f"), ""])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _evaluate(people: People, entry: Path, draws: Floats) -> tuple[Floats, float]:
    models = sorted(entry.rglob("embedder.onnx")) if entry.is_dir() else [entry]
    if not models:
        raise InputError(f"{entry}: no embedder.onnx in this folder")
    figures, correlations = [], []
    aged = ~np.isnan(people.ages)
    for model in models:
        network = ForeignNetwork(model, Preprocessing())
        crops = torch.tensor(people.crops.pixels)
        lengths, directions = decompose(torch.cat([network(part) for part in crops.split(256)]))
        figures.append(measure(directions.double().numpy(), people.identities, draws))
        if aged.sum() > 2:
            correlations.append(np.corrcoef(lengths.numpy()[aged], people.ages[aged])[0, 1])
    return np.mean(figures, axis=0), float(np.mean(correlations or [np.nan]))


def _intervals(figures: Floats, style: str) -> list[str]:
    lows, highs = np.percentile(figures[1:], [2.5, 97.5], axis=0)
    return [
        f"{value:{style}} ({low:{style}} to {high:{style}})"
        for value, low, high in zip(figures[0], lows, highs, strict=True)
    ]
