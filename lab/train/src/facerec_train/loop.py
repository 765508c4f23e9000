"""The training loop that every network shares."""

import json
import math
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from tqdm import tqdm

from . import checkpoints, optimizers
from .cluster import Cluster
from .errors import InputError
from .layers import Network

Losses = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Plan:
    steps: int
    batch: int  # over all processes
    rate: float
    optimizer: optimizers.Method = "muon"
    max_gradient: float = 5.0
    seed: int = 0


@dataclass(frozen=True)
class Step:
    number: int
    progress: float  # from 0 to just under 1
    count: int  # this process's share of the batch
    position: int  # how many samples come before that share, over all steps and processes


class Task(nn.Module):
    """A network with its data and its objective."""

    net: Network

    def forward(self, step: Step) -> Losses:
        """Draws a batch and returns its losses: `loss` is minimised and the rest are shown.

        New tensors land on the training device, and random numbers depend only on the seed, the
        step and the process.
        """
        raise NotImplementedError

    def start_from(self, checkpoint: Path) -> None:
        """Takes the weights to fine-tune."""
        checkpoints.load_network(self.net, checkpoint)

    def settings(self) -> dict[str, object]:
        """Plain values that must not change when a run is resumed."""
        return {}

    def metadata(self) -> dict[str, str]:
        """What the importer should know about the trained network."""
        return {}


def train(task: Task, plan: Plan, folder: Path, cluster: Cluster, save_every: int = 500) -> None:
    """Trains to the end of the plan, going on from the checkpoint in `folder` if there is one."""
    if plan.batch % cluster.size or plan.batch < 2 * cluster.size:
        raise InputError(
            f"a batch of {plan.batch} does not give each of {cluster.size} processes "
            "an equal share of at least 2"
        )
    task.to(cluster.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    run = _Run(task, plan, folder)
    first = run.resume()
    if cluster.sum(torch.tensor(first, device=cluster.device)) != first * cluster.size:
        raise InputError(f"{run.checkpoint}: the machines do not all see the same checkpoint")
    if cluster.leads:
        run.rewind_log(first)
    model = DistributedDataParallel(task) if cluster.size > 1 else task
    count = plan.batch // cluster.size
    report_every = max(1, min(100, plan.steps // 20))
    recent: list[torch.Tensor] = []
    hidden = not (cluster.leads and sys.stderr.isatty())
    for number in tqdm(range(first, plan.steps), initial=first, total=plan.steps, disable=hidden):
        torch.manual_seed(hash((plan.seed, number, cluster.rank)) % 2**32)
        position = number * plan.batch + cluster.rank * count
        with cluster.device:
            losses = model(Step(number, number / plan.steps, count, position))
        run.descend(losses["loss"], number)
        recent.append(torch.stack([loss.detach().float() for loss in losses.values()]))

        done = number + 1
        saving = done % save_every == 0 or done == plan.steps
        if saving or done % report_every == 0:
            means = cluster.sum(torch.stack(recent).mean(0)) / cluster.size
            recent.clear()
            if not all(map(math.isfinite, means.tolist())):
                raise InputError(f"the loss is not finite at step {done}: try a lower --rate")
            if cluster.leads:
                run.report(done, dict(zip(losses, means.tolist(), strict=True)))
        if saving and cluster.leads:
            run.save(done)
    task.eval()


class _Run:
    """The optimisers, and the files from which a run can go on."""

    def __init__(self, task: Task, plan: Plan, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.task, self.plan = task, plan
        self.checkpoint, self.log = folder / "checkpoint.pt", folder / "log.jsonl"
        self.optimizers = optimizers.build(plan.optimizer, task, task.net, plan.rate)
        self.settings = {"network": type(task.net).__name__, **asdict(plan), **task.settings()}

    def descend(self, loss: torch.Tensor, number: int) -> None:
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.task.parameters(), self.plan.max_gradient)
        rate = self.plan.rate * optimizers.rate_factor(self.plan.optimizer, number, self.plan.steps)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate
            optimizer.step()
        self.task.zero_grad()

    def report(self, done: int, losses: dict[str, float]) -> None:
        shown = "  ".join(f"{name} {value:.4g}" for name, value in losses.items())
        tqdm.write(f"step {done}/{self.plan.steps}  {shown}", file=sys.stderr)
        with self.log.open("a", encoding="utf-8") as log:
            print(json.dumps({"step": done, **losses}), file=log)

    def rewind_log(self, done: int) -> None:
        """Drops the lines of the steps after the checkpoint, which are about to be run again."""
        text = self.log.read_text(encoding="utf-8") if done and self.log.exists() else ""
        whole_lines = text.split("\n")[:-1]
        kept = [f"{line}\n" for line in whole_lines if json.loads(line)["step"] <= done]
        self.log.write_text("".join(kept), encoding="utf-8")

    def save(self, done: int) -> None:
        contents = {
            "step": done,
            "settings": self.settings,
            "weights": self.task.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
        }
        checkpoints.write(contents, self.checkpoint)

    def resume(self) -> int:
        """Returns the number of steps already done."""
        if not self.checkpoint.exists():
            return 0
        saved = checkpoints.read(self.checkpoint)
        for name, value in self.settings.items():
            if (before := saved.get("settings", {}).get(name)) != value:
                raise InputError(
                    f"{self.checkpoint}: that run has {name} = {before}, not {value}; "
                    "repeat its options to resume it, or choose another --output"
                )
        self.task.load_state_dict(saved["weights"])
        for optimizer, state in zip(self.optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        return int(saved["step"])
