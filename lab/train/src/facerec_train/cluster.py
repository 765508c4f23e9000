"""This process's place among those that `torchrun` started, if it did."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
import torch.distributed as dist

from .errors import InputError

# The others wait while one process aligns a folder, which takes hours for millions of photos.
PATIENCE = timedelta(hours=24)


@dataclass(frozen=True)
class Cluster:
    device: torch.device
    rank: int = 0
    local_rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the one process that prints and writes results."""
        return self.rank == 0

    def sum(self, values: torch.Tensor) -> torch.Tensor:
        """Adds `values` over all processes, in place."""
        if self.size > 1:
            dist.all_reduce(values)
        return values

    @contextmanager
    def in_turns(self) -> Iterator[None]:
        """Runs a block that fills a cache: the leader, then one process a machine, then the rest.

        That is right whether or not the machines share a disk.
        """
        turn = 0 if self.leads else 1 if self.local_rank == 0 else 2
        self._wait(turn)
        yield
        self._wait(2 - turn)

    def _wait(self, turns: int) -> None:
        for _ in range(turns if self.size > 1 else 0):
            dist.barrier()


@contextmanager
def join(device_kind: str) -> Iterator[Cluster]:
    """Joins the other processes. `device_kind` is "cpu", "cuda" or "auto"."""
    rank, local_rank = int(os.environ.get("RANK", 0)), int(os.environ.get("LOCAL_RANK", 0))
    size = int(os.environ.get("WORLD_SIZE", 1))
    device = torch.device("cpu")
    if device_kind == "cuda" or (device_kind == "auto" and torch.cuda.is_available()):
        if local_rank >= (gpus := torch.cuda.device_count()):
            raise InputError(f"GPU {local_rank} is needed, but PyTorch sees {gpus} GPUs")
        device = torch.device("cuda", local_rank)
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if size > 1:
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield Cluster(device, rank, local_rank, size)
    finally:
        if size > 1:
            dist.destroy_process_group()
