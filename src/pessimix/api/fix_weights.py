"""The remedies that change the weights: train with each that might suit, and keep the best."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from pessimix.api.calibrator import fit_calibrator
from pessimix.api.monitor import ProgressMonitor
from pessimix.api.training_sets import TrainingSets
from pessimix.config.settings import DeviceSettings
from pessimix.errors import inform
from pessimix.files import fingerprint
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.record import Applied
from pessimix.fixing.remedies.choices import name_of, treatments
from pessimix.fixing.retraining import Retrainer
from pessimix.fixing.settings import plan_for
from pessimix.fixing.starting import pretrained_start
from pessimix.model.manifest import Manifest
from pessimix.predictors.base import Predictor
from pessimix.predictors.budgeted import Budgeted
from pessimix.predictors.classifier import Classifier
from pessimix.predictors.model import Model
from pessimix.predictors.other_models import HuggingFaceModel
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.fitting import outcome


def fix_weights(
    given: Predictor,
    manifest: Manifest,
    sets: TrainingSets,
    problem: Problem,
    dev: Rows,
    remedy: str,
    start: str,
    seed: int,
    encoder: dict[str, Any],
    training: dict[str, Any],
    device: DeviceSettings,
    checkpoints: Path | None,
    monitor: Callable[[dict[str, Any]], object] | None,
) -> tuple[Model, Applied]:
    model, plan = given.differentiable, plan_for(manifest, seed, encoder, training)
    assert model
    plan.method.check(plan.training)
    to_try = treatments(problem, remedy, plan.method.uses_row_weights)
    about = {name: sets.about(name) for name in sets.tables}
    held = [(cue.to_json(), cue.rows(problem.train.texts).tolist()) for cue in problem.cues.values()]
    pretrained = pretrained_start(start, model, manifest, plan, len(problem.train.gold))
    key = [model.identity, pretrained is None, plan.params(), about, held]
    origin = f"again from {plan.encoder.name}" if pretrained else "on from the model's own weights"

    retrainer, weights = Retrainer(model, pretrained, plan, problem, dev, device, checkpoints), problem.row_weights(dev)
    best, tried = None, {}
    for treatment in to_try:
        inform(f"Training with {name_of(treatment)}, {origin}. On its dev rows the cues say nothing of the label.")
        store = Checkpoints(checkpoints, fingerprint([key, name_of(treatment)])) if checkpoints else None
        result = retrainer.retrain(treatment, _monitor(monitor, name_of(treatment)), store)
        tried[name_of(treatment)] = float(weights @ result.right_on_dev)
        if best is None or _is_clearly_better(result.right_on_dev, best.right_on_dev, weights):
            best, chosen = result, treatment
    assert best

    how = {name: each.how for each in chosen for name in each.cues}
    applied = Applied(name_of(chosen), how, tried, "encoder" if pretrained else "model")
    network = replace(best.predictor, rule="mixture")
    manifest = replace(manifest, training={"params": plan.params(), "data": about, **outcome(best.run)})
    if network.stock is not None:
        return HuggingFaceModel(network, replace(manifest, rule="mixture")), applied
    discount, head = None, cast(Any, network.network.head.spec)
    if isinstance(given, Budgeted) and not given.discount.shallow.cues.others:
        budget, tables = given.discount.calibration.budget, sets.tables
        calibrator = fit_calibrator(
            tables["train"], tables["dev"], sets.labels, budget, network.max_length, problem.cues.values()
        )
        discount = calibrator.discount(network)
    rule = "mixture" if manifest.rule == "budgeted" and not discount else manifest.rule
    return Classifier(network.network, network.tokenizer, replace(manifest, head=head, rule=rule), discount), applied


def _monitor(also: Callable[[dict[str, Any]], Any] | None, remedy: str) -> ProgressMonitor:
    return ProgressMonitor(also and (lambda point: also({"remedy": remedy, **point})))


def _is_clearly_better(right: np.ndarray, rival_right: np.ndarray, weights: np.ndarray) -> bool:
    """By two standard errors, since a few heavy rows make a weighted accuracy noisy."""
    gains = 1.0 * right - rival_right
    mean = weights @ gains
    return bool(mean > 2 * math.sqrt(weights**2 @ (gains - mean) ** 2))
