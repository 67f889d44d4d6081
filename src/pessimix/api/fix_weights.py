"""The remedies that change the weights: repair the rows, train on them, and make the result a model like the first."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from pessimix.api.monitor import ProgressMonitor
from pessimix.api.training_sets import TrainingSets
from pessimix.config.settings import DeviceSettings
from pessimix.fixing.problem import Problem
from pessimix.fixing.record import Applied
from pessimix.fixing.remedies.base import Need
from pessimix.fixing.repair import repair_for
from pessimix.fixing.train import plan_for, pretrained_start, train
from pessimix.model.manifest import Manifest
from pessimix.predictors.classifier import Classifier
from pessimix.predictors.model import Model
from pessimix.predictors.network import NetworkPredictor
from pessimix.predictors.other_models import HuggingFaceModel
from pessimix.training.fitting import outcome


def fix_weights(
    model: NetworkPredictor,
    manifest: Manifest,
    sets: TrainingSets,
    problem: Problem,
    remedy: str,
    start: str,
    settings: dict[str, Any],
    device: DeviceSettings,
    checkpoints: Path | None,
) -> tuple[Model, Applied]:
    plan = plan_for(manifest, **settings)
    takes: dict[Need, bool] = {"weights": plan.method.uses_row_weights, "offsets": plan.method.takes_offsets}
    repair = repair_for(problem, remedy, plan.seed, [need for need in takes if takes[need]])
    pretrained = pretrained_start(start, model, manifest, plan, len(problem.train.gold))
    new, run = train(model, repair, plan, pretrained, device, ProgressMonitor(), checkpoints)

    applied = Applied.of(repair, "encoder" if pretrained else "model")
    about = {name: sets.about(name) for name in sets.tables}
    revision = {key: value for key, value in manifest.training.items() if key == "encoder_revision"}
    manifest = replace(manifest, training={"params": plan.params(), "data": about, **outcome(run), **revision})
    if new.stock is not None:
        return HuggingFaceModel(new, manifest), applied
    return Classifier(new.network, new.tokenizer, replace(manifest, head=cast(Any, new.network.head.spec))), applied
