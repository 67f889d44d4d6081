import warnings

import numpy as np
import pytest
import tiny
import torch

from pessimix import PessimixError
from pessimix.config.settings import PenaltySettings
from pessimix.errors import PessimixWarning
from pessimix.model.predictions import Predictions
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.loop import Examples, Monitor
from pessimix.training.methods.erm import Erm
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
    run = run_method(Mos(experts=3), tiny.trainer(rows=400, settings={"batch_size": 40}))
    assert run.dev.accuracy > 0.95
    assert run.steps == 3 * 10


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


@pytest.mark.parametrize(
    ("balance_classes", "weights", "best"), [(False, None, 2), (True, None, 3), (False, [1, 1, 1, 1, 9], 3)]
)
def test_the_best_epoch_is_kept_and_a_tie_goes_to_the_lower_loss(balance_classes, weights, best):
    # Each epoch's probability of the right class, for four common rows and a rare one.
    right = [[0.6, 0.6, 0.6, 0.6, 0.1], [0.9, 0.9, 0.9, 0.9, 0.1], [0.9, 0.9, 0.4, 0.4, 0.9], [0.7, 0.7, 0.7, 0.7, 0.1]]
    trainer = tiny.trainer(16, settings={"epochs": 4, "balance_classes": balance_classes})
    trainer.dev = Examples(tiny.random_rows([3] * 5), np.array([0, 0, 0, 0, 1]), weights and np.array(weights))
    heads = []

    def scripted(network, rows):
        first = (torch.tensor(right[len(heads)]) - torch.tensor(trainer.dev.labels)).abs()
        heads.append(network.head.output_weight.detach().clone())
        return Predictions.from_logits(torch.stack([first, 1 - first], dim=1).log())

    trainer.predict = scripted
    network = trainer.fit("erm", trainer.new_network(), Objective())
    assert [point["dev_balanced_accuracy"] for point in trainer.history] == [0.5, 0.5, 0.75, 0.5]
    assert trainer.chosen_epoch == best
    assert [torch.equal(network.head.output_weight, head) for head in heads] == [n == best for n in (1, 2, 3, 4)]


def test_each_epoch_trains_on_its_own_version_of_the_rows():
    class LabelSpy(Spy):
        def forward(self, head, batch):
            self.batches.append(set(batch.labels.tolist()))
            return Objective.forward(self, head, batch)

    trainer, spy = tiny.trainer(32), LabelSpy()
    trainer.train_for_epoch = lambda epoch: Examples(trainer.train.rows, np.full(32, epoch))
    network = trainer.fit("erm", trainer.new_network(), spy)
    assert spy.batches == [{0}, {0}, {1}, {1}, {2}, {2}]

    trainer.train_for_epoch = lambda epoch: tiny.examples(31, epoch)
    trainer.fit_head("head", network, Objective())  # which brings its own rows
    with pytest.raises(PessimixError, match="must give 32 rows, but it gave 31"):
        trainer.fit("again", network, Objective())


def test_balancing_finds_a_rare_class_that_is_otherwise_reported_as_never_answered():
    def run(balance_classes):
        trainer = tiny.trainer(300, settings={"epochs": 8, "batch_size": 100, "balance_classes": balance_classes})
        # A fifth of the rows with the telling token are urgent, and no others are.
        for name in ("train", "dev"):
            rows = getattr(trainer, name)
            setattr(trainer, name, Examples(rows.rows, ((rows.labels == 0) & (np.arange(len(rows)) % 5 == 0)) * 1))
        trainer.classes, trainer.labels = 2, ["usual", "urgent"]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            return run_method(Erm(), trainer).dev, " ".join(str(warning.message) for warning in caught)

    (plain, warning), (balanced, no_warning) = run(False), run(True)
    assert plain.balanced_accuracy == 0.5 and plain.accuracy > 0.9
    assert 'never answers "urgent"' in warning and "balanced accuracy 50.0%" in warning
    assert balanced.balanced_accuracy > 0.7 and not no_warning


@pytest.fixture
def frequent_points(monkeypatch):
    monkeypatch.setattr("pessimix.training.loop.STEPS_BETWEEN_POINTS", 3)


@pytest.mark.parametrize("killed_at", [3, 4, 6, 8])  # every point of two epochs of four steps
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, frequent_points, killed_at):
    def run(**options):
        return run_method(Mos(experts=3), tiny.trainer(60, dropout=0.1, settings={"epochs": 2}, **options))

    checkpoints = Checkpoints(tmp_path, "a", seconds_between=0)
    with pytest.raises(Killed):
        run(checkpoints=checkpoints, monitor=KillAt(killed_at))
    assert (checkpoints.load("mos") is not None) == (killed_at > 3)
    assert Checkpoints(tmp_path, "b").load("mos") is None
    resumed, unbroken = run(checkpoints=checkpoints), run()
    assert resumed.history == unbroken.history
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), atol=0, rtol=0)


def test_a_run_on_rewritten_rows_resumes_exactly(tmp_path, frequent_points):
    def run(**options):
        rewritten = {"train_for_epoch": lambda epoch: tiny.examples(20, seed=epoch)}
        return run_method(Erm(), tiny.trainer(20, settings={"epochs": 2, "batch_size": 5}, **rewritten, **options))

    checkpoints = Checkpoints(tmp_path, "a", seconds_between=0)
    with pytest.raises(Killed):
        run(checkpoints=checkpoints, monitor=KillAt(8))  # the last checkpoint is in the middle of the second epoch
    assert run(checkpoints=checkpoints).history == run().history


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_truncated_checkpoint_is_passed_over_with_a_warning(tmp_path, kept):
    checkpoints = Checkpoints(tmp_path, "a")
    expected = run_method(Erm(), tiny.trainer(16, checkpoints=checkpoints)).history
    path = checkpoints.folder / "erm.pt"
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.warns(PessimixWarning, match="is damaged"):
        assert run_method(Erm(), tiny.trainer(16, checkpoints=checkpoints)).history == expected


def test_seeds_differ():
    first, second = (run_method(Mos(experts=2), tiny.trainer(32, seed)).history for seed in (0, 1))
    assert first != second


def test_a_loss_that_is_not_a_number_stops_the_run():
    with pytest.raises(PessimixError, match="Lower the learning rate"):
        run_method(Mos(), tiny.trainer(settings={"learning_rate": 1e30}))


def test_mos_refuses_a_batch_on_which_its_penalty_is_always_zero():
    with pytest.raises(PessimixError, match=r"9 rows or fewer.*micro.batch.size. to 9"):
        run_method(Mos(), tiny.trainer(settings={"batch_size": 9}))
    assert run_method(Mos(alpha=0), tiny.trainer(9, settings={"batch_size": 9})).history[0]["aux_loss"] == 0
    smallest = tiny.trainer(10, settings={"batch_size": 10, "micro_batch_size": 2})
    assert run_method(Mos(penalty=PenaltySettings("paper")), smallest).history[0]["aux_loss"] > 0


@pytest.mark.parametrize(
    ("micro_batch_size", "advice"),
    [
        (None, "micro.batch.size. to 8"),
        (4, "micro.batch.size. to 2"),
        (1, "already, so turn on .gradient.checkpointing"),
    ],
)
def test_running_out_of_memory_names_the_remedy(micro_batch_size, advice):
    class Greedy(Mos):
        def fit(self, trainer):
            return torch.empty(2**60, dtype=torch.uint8)

    with pytest.raises(PessimixError, match=f"ran out of memory.*{advice}"):
        run_method(Greedy(), tiny.trainer(settings={"micro_batch_size": micro_batch_size}))
