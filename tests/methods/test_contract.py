"""What the pipeline relies on, for every method in the registry, and for the example in the manual."""

import copy
import json
import re
from dataclasses import asdict, fields, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch

from pessimix import PessimixError
from pessimix.config.settings import PenaltySettings
from pessimix.model.manifest import Manifest
from pessimix.model.network import with_frozen_states
from pessimix.predictors.classifier import Classifier
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.loop import Examples, Monitor
from pessimix.training.methods.registry import METHODS, method_class
from pessimix.training.run import run_method

QUICKER = {"bai": {"search_steps": 20}, "conf-reg": {"shallow_epochs": 2}, "mos": {"experts": 3}}
START_FROM_ERM = {"erm", "conf-reg", "eiil", "bai", "reweight-crt"}

HOW_TO = Path(__file__).parents[2] / "docs/how-to/add-a-method-or-remedy.md"

pytestmark = pytest.mark.parametrize("name", [*METHODS, "example"])


class Killed(Exception):
    pass


class Watcher(Monitor):
    """Notes the steps left to each phase, and ends the run when it reaches a given point."""

    def __init__(self, kill_at=None):
        self.kill_at, self.steps = kill_at, {}

    def phase(self, name, steps):
        assert name not in self.steps
        self.steps[name] = steps
        return super().phase(name, steps)

    def record(self, point):
        if point == self.kill_at:
            raise Killed


def class_of(name):
    if name in METHODS:
        return method_class(name)
    defined = {"__name__": __name__}
    exec(re.search(r"(?s)```python\n(.*?)```", HOW_TO.read_text("utf-8"))[1], defined)
    return defined["Smoothing"]


def method(name):
    return class_of(name)(**QUICKER.get(name, {}))


def for_tiny_batches(name):
    """MoS refuses a penalty that its batches are too small for, so here no row shares an expert for free."""
    return replace(method(name), penalty=PenaltySettings(s=0)) if name == "mos" else method(name)


def short_run(name, **options):
    return run_method(method(name), tiny.trainer(32, dropout=0.1, settings={"epochs": 2}, **options))


unbroken_run = cache(short_run)


def assert_same_weights(first, second):
    torch.testing.assert_close(first.network.state_dict(), second.network.state_dict(), atol=0, rtol=0)


def test_it_learns_an_easy_task_and_keeps_its_best_epoch(name):
    run = run_method(method(name), tiny.trainer(rows=400, settings={"batch_size": 40}))
    last_phase = [point for point in run.history if point["phase"] == run.history[-1]["phase"]]
    ends = [point for point in last_phase if "dev_accuracy" in point]
    assert run.dev.accuracy == max(point["dev_accuracy"] for point in ends) > 0.9
    tied = [point for point in ends if point["dev_accuracy"] == run.dev.accuracy]
    assert run.epoch == min(tied, key=lambda point: point["dev_loss"])["epoch"]


def test_micro_batches_give_the_same_losses(name):
    whole, split = (
        run_method(method(name), tiny.trainer(32, settings={"epochs": 2, "micro_batch_size": size})).history
        for size in (None, 10)
    )
    assert split == [pytest.approx(point, abs=1e-3) for point in whole]


def test_balancing_the_classes_changes_the_loss_or_is_refused(name):
    def last_loss(balance_classes):
        trainer = tiny.trainer(16, settings={"epochs": 1, "balance_classes": balance_classes})
        trainer.train = Examples(trainer.train.rows, np.array([0] * 13 + [1, 1, 2]))
        return run_method(method(name), trainer).history[-1]["loss"]

    if not method(name).can_balance_classes:
        with pytest.raises(PessimixError, match=r"Turn off .*balance.classes"):
            last_loss(True)
    elif name == "group-dro":  # which weighs each class's mean loss already
        assert last_loss(True) == last_loss(False)
    else:
        assert last_loss(True) != pytest.approx(last_loss(False), abs=1e-4)


def test_the_seed_alone_decides_the_model(name):
    first = unbroken_run(name)
    torch.manual_seed(123)
    assert_same_weights(short_run(name), first)
    assert short_run(name, seed=1).dev.main_loss != first.dev.main_loss


def test_it_resumes_after_a_kill_in_its_last_phase(name, tmp_path):
    unbroken, checkpoints, watcher = unbroken_run(name), Checkpoints(tmp_path, "a"), Watcher()
    with pytest.raises(Killed):
        short_run(name, checkpoints=checkpoints, monitor=Watcher(kill_at=unbroken.history[-1]))
    resumed = short_run(name, checkpoints=checkpoints, monitor=watcher)
    assert sum(watcher.steps.values()) == unbroken.history[-1]["step"] - unbroken.history[-2]["step"]
    assert (resumed.history, resumed.steps) == (unbroken.history, unbroken.steps)
    assert_same_weights(resumed, unbroken)


@pytest.mark.parametrize("frozen_layers", [1, "all"])
def test_frozen_layers_stay_put_and_their_stored_states_change_nothing(name, frozen_layers):
    plain, stored = (tiny.trainer(32, frozen_layers=frozen_layers, settings={"epochs": 1}) for _ in range(2))
    encoder = stored.load_encoder()
    for split in ("train", "dev"):
        examples = getattr(stored, split)
        setattr(stored, split, replace(examples, rows=with_frozen_states(encoder, examples.rows)))
    expected, found = run_method(method(name), plain), run_method(method(name), stored)
    assert found.dev.main_loss == pytest.approx(expected.dev.main_loss, abs=1e-3)
    trained = found.network.encoder.state_dict()
    for key, parameter in encoder.named_parameters():
        assert parameter.requires_grad or torch.equal(trained[key].cpu(), parameter)


def test_a_given_erm_model_is_reused_and_its_steps_count(name):
    erm, watcher = unbroken_run("erm"), Watcher()
    run = short_run(name, load_erm=lambda: (copy.deepcopy(erm.network), 1000), monitor=watcher)
    assert "erm" not in watcher.steps
    assert run.steps == sum(watcher.steps.values()) + (1000 if name in START_FROM_ERM else 0)
    assert_same_weights(run, unbroken_run(name))


def test_it_saves_and_loads(name, tmp_path):
    network = unbroken_run(name).network
    saved = Classifier(network, tiny.tokenizer(), Manifest(["a", "b", "c"], ["text"], 32, network.head.spec))
    saved.save_pretrained(tmp_path)
    texts = ["the film was good", "not a cat"]
    assert Classifier.from_pretrained(tmp_path).predict(texts) == saved.predict(texts)


@pytest.mark.parametrize("labels", [[1], [0, 0, 2]])
def test_it_copes_with_a_few_rows_and_a_missing_class(name, labels):
    trainer = tiny.trainer(len(labels), settings={"batch_size": 2, "epochs": 2})
    trainer.train = Examples(trainer.train.rows, np.array(labels))
    assert np.isfinite(run_method(for_tiny_batches(name), trainer).dev.main_loss)


def test_every_parameter_takes_part_in_every_step(name, monkeypatch):
    """DDP stops with an error otherwise."""
    step, missing = torch.optim.AdamW.step, []

    def checked_step(optimizer):
        missing.append(sum(p.grad is None for group in optimizer.param_groups for p in group["params"]))
        step(optimizer)

    monkeypatch.setattr(torch.optim.AdamW, "step", checked_step)
    # The second batch has one row, and so lacks classes and environments, and has no penalty.
    run = run_method(for_tiny_batches(name), tiny.trainer(3, settings={"batch_size": 2, "epochs": 1}))
    assert missing == [0] * run.steps


def test_its_settings_are_json_and_checked(name):
    defaults = class_of(name)()
    assert defaults.title
    assert json.loads(json.dumps(asdict(defaults))) == asdict(defaults)
    for field in fields(defaults):
        for value in [-1, float("nan")] if field.type in (int, float) else []:
            with pytest.raises(PessimixError, match=field.name):
                replace(defaults, **{field.name: value})


def test_it_learns_nothing_from_what_offsets_explain_or_says_that_it_takes_none(name):
    """The offsets give every label away, so a loss that adds them has no slope left to follow."""
    trainer = tiny.trainer(32, settings={"epochs": 1})
    trainer.train = replace(trainer.train, offsets=30.0 * np.eye(3)[trainer.train.labels])
    history = run_method(method(name), trainer).history
    losses = {point["phase"]: point.get("main_loss", point["loss"]) for point in history}
    losses.pop("conf-reg", None)  # the student follows its teacher, which had them
    assert (max(losses.values()) < 1e-4) == method(name).takes_offsets
