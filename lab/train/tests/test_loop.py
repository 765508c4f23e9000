import json
from dataclasses import replace

import pytest
import torch
from torch import nn

from facerec_train import checkpoints, optimizers
from facerec_train.cluster import Cluster
from facerec_train.errors import InputError
from facerec_train.layers import conv
from facerec_train.loop import Plan, Task, train

ALONE = Cluster(torch.device("cpu"))
PLAN = Plan(steps=40, batch=8, rate=0.05)


class Copy(Task):
    """Learns to give back its input."""

    def __init__(self, stop_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.net, self.stop_at = nn.Sequential(conv(3, 16), nn.Conv2d(16, 3, 1)), stop_at

    def forward(self, step):
        if step.number == self.stop_at:
            raise KeyboardInterrupt
        x = torch.randn(step.count, 3, 4, 4)
        return {"loss": (self.net(x) - x).square().mean()}


@pytest.mark.parametrize("method", ["sgd", "muon"])
def test_a_resumed_run_learns_exactly_what_an_unbroken_one_does(tmp_path, method):
    plan, unbroken, resumed = replace(PLAN, optimizer=method), Copy(), Copy(stop_at=3)
    train(unbroken, plan, tmp_path / "a", ALONE)
    log = [json.loads(line) for line in (tmp_path / "a/log.jsonl").read_text().splitlines()]
    assert log[-1]["loss"] < log[0]["loss"] / 5

    with pytest.raises(KeyboardInterrupt):
        train(Copy(stop_at=25), plan, tmp_path / "b", ALONE, save_every=10)
    train(resumed, plan, tmp_path / "b", ALONE)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)
    assert (tmp_path / "b/log.jsonl").read_text() == (tmp_path / "a/log.jsonl").read_text()


def test_another_run_is_not_resumed(tmp_path):
    train(Copy(), PLAN, tmp_path, ALONE)
    with pytest.raises(InputError, match="batch = 8, not 4"):
        train(Copy(), replace(PLAN, batch=4), tmp_path, ALONE)


def test_a_run_that_blows_up_stops_and_saves_nothing(tmp_path):
    with pytest.raises(InputError, match="not finite"):
        train(Copy(), replace(PLAN, rate=1e30, optimizer="sgd"), tmp_path, ALONE)
    assert not (tmp_path / "checkpoint.pt").exists()


def test_the_batch_must_divide_among_the_processes(tmp_path):
    with pytest.raises(InputError, match="each of 3 processes"):
        train(Copy(), PLAN, tmp_path, replace(ALONE, size=3))


def test_sgd_follows_the_papers_schedule():
    factors = [optimizers.rate_factor("sgd", epoch, 21) for epoch in range(21)]
    assert factors == pytest.approx([1] * 9 + [0.1] * 6 + [0.01] * 3 + [0.001] * 3)


@pytest.mark.parametrize("shape", [(2, 8, 32), (2, 32, 8)])
def test_muon_evens_out_singular_values(shape):
    torch.manual_seed(0)
    uneven = torch.randn(shape) * torch.logspace(0, 1, shape[2])
    values = torch.linalg.svdvals(optimizers.orthogonalize(uneven))
    assert 0.6 < values.min() <= values.max() < 1.25


def test_a_pickled_object_is_refused(tmp_path):
    torch.save({"weights": PLAN}, tmp_path / "object.pt")
    with pytest.raises(InputError, match="plain tensors"):
        checkpoints.read(tmp_path / "object.pt")
