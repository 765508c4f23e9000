"""Checkpoint files. They hold only tensors and plain values, and are never run as pickles."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from .errors import InputError

Weights = dict[str, torch.Tensor]


def write(contents: dict[str, Any], path: Path) -> None:
    """Replaces the file in one step, so that an interruption leaves the previous one whole."""
    partial = path.with_name(path.name + ".partial")
    torch.save(contents, partial)
    partial.replace(path)


def read(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        try:
            contents = torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:  # A damaged file can raise nearly anything.
            raise InputError(f"{path}: not a PyTorch checkpoint of plain tensors") from error
    if not isinstance(contents, dict):
        raise InputError(f"{path}: not a checkpoint: it holds no named weights")
    return contents


def read_weights(path: Path) -> Weights:
    """The weights in a run's checkpoint, or in a bare state dictionary."""
    contents = read(path)
    weights: Weights = contents.get("weights", contents)
    return weights


def load_network(network: nn.Module, path: Path) -> None:
    """Loads a network, which a task's weights hold under the name `net`."""
    weights = read_weights(path)
    inner = {name[4:]: value for name, value in weights.items() if name.startswith("net.")}
    try:
        network.load_state_dict(inner or weights)
    except RuntimeError as error:
        raise InputError(
            f"{path}: its weights are not those of a {type(network).__name__} network"
        ) from error
