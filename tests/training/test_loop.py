import numpy as np
import pytest
import tiny
import torch

from pessimix import PessimixError
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.loop import Monitor
from pessimix.training.methods.mos import Mos
from pessimix.training.objective import Objective
from pessimix.training.run import run_method


class Killed(Exception):
    pass


class KillAt(Monitor):
    def __init__(self, step):
        self.step = step

    def record(self, point):
        if point["step"] >= self.step:
            raise Killed


class Spy(Objective):
    def __init__(self):
        super().__init__()
        self.batches = []

    def forward(self, head, batch):
        self.batches.append(batch.row_numbers.tolist())
        return super().forward(head, batch)


def test_a_mixture_learns_an_easy_task():
    run = run_method(Mos(experts=3), tiny.trainer(rows=400))
    assert run.dev.accuracy > 0.95
    assert run.steps == 3 * 25


def test_the_losses_are_those_of_a_plain_pytorch_loop():
    trainer = tiny.trainer(rows=16, settings={"epochs": 10, "warmup_fraction": 0.2, "weight_decay": 0.5})
    trainer.fit("erm", trainer.new_network(), Objective())

    network, losses = trainer.new_network(), []
    decayed = {p for n, p in network.named_parameters() if "bias" not in n and "norm" not in n.lower()}
    groups = [
        {"params": list(decayed)},
        {"params": list(set(network.parameters()) - decayed), "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.5)
    for share in [1 / 2, 1, 1, 7 / 8, 6 / 8, 5 / 8, 4 / 8, 3 / 8, 2 / 8, 1 / 8]:
        for group in optimizer.param_groups:
            group["lr"] = 1e-2 * share
        log_probs = network(trainer.train.rows).expert_log_probs[:, 0]
        loss = -log_probs[range(16), trainer.train.labels].mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert [point["loss"] for point in trainer.history] == pytest.approx(losses, abs=1e-4)


def test_each_epoch_sees_every_row_once_in_an_order_of_its_own():
    trainer, spy = tiny.trainer(rows=40, settings={"epochs": 2}), Spy()
    trainer.fit("erm", trainer.new_network(), spy)
    first, second = np.concatenate(spy.batches[:3]), np.concatenate(spy.batches[3:])
    assert sorted(first) == sorted(second) == list(range(40))
    assert list(first) != list(second)


def test_the_earliest_best_epoch_is_kept():
    trainer = tiny.trainer(rows=400, settings={"epochs": 6})
    run = run_method(Mos(experts=2), trainer)
    ends = [point for point in run.history if "dev_accuracy" in point]
    accuracies = [point["dev_accuracy"] for point in ends]
    assert accuracies.count(max(accuracies)) > 1
    assert run.epoch == accuracies.index(max(accuracies)) + 1
    assert run.dev.main_loss == pytest.approx(ends[run.epoch - 1]["dev_loss"])
    assert run.dev.main_loss != pytest.approx(ends[-1]["dev_loss"])


@pytest.mark.parametrize("killed_at", [25, 38, 50, 76])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, killed_at):
    def run(**options):
        return run_method(Mos(experts=3), tiny.trainer(600, dropout=0.1, settings={"epochs": 2}, **options))

    checkpoints = Checkpoints(tmp_path, "a", seconds_between=0)
    with pytest.raises(Killed):
        run(checkpoints=checkpoints, monitor=KillAt(killed_at))
    assert (checkpoints.load("mos") is not None) == (killed_at > 25)
    assert Checkpoints(tmp_path, "b").load("mos") is None
    resumed, unbroken = run(checkpoints=checkpoints), run()
    assert resumed.history == unbroken.history
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), atol=0, rtol=0)


def test_seeds_differ():
    first, second = (run_method(Mos(experts=2), tiny.trainer(32, seed)).history for seed in (0, 1))
    assert first != second


def test_a_loss_that_is_not_a_number_stops_the_run():
    with pytest.raises(PessimixError, match="Lower the learning rate"):
        run_method(Mos(), tiny.trainer(settings={"learning_rate": 1e30}))


def test_running_out_of_memory_names_the_remedy():
    class Greedy(Mos):
        def fit(self, trainer):
            return torch.empty(2**60, dtype=torch.uint8)

    with pytest.raises(PessimixError, match=r"ran out of memory.*gradient_checkpointing"):
        run_method(Greedy(), tiny.trainer())
