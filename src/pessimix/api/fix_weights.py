"""The remedies that change the weights: repair the rows, train on them, and make the result a model like the first."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from pessimix.api.monitor import ProgressMonitor
from pessimix.api.training_sets import TrainingSets
from pessimix.config.settings import DeviceSettings
from pessimix.fixing.problem import Problem
from pessimix.fixing.record import Applied, How
from pessimix.fixing.repair import repairs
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
    to_try = repairs(problem, remedy, plan.seed, plan.method.uses_row_weights)
    pretrained = pretrained_start(start, model, manifest, plan, len(problem.train.gold))
    trained = train(model, to_try, plan, pretrained, device, ProgressMonitor(), checkpoints)

    how = {name: How(each.name, each.how) for each in trained.repair.remedies for name in each.cues}
    applied = Applied(trained.repair.name, how, trained.tried, "encoder" if pretrained else "model")
    about, new = {name: sets.about(name) for name in sets.tables}, trained.predictor
    revision = {key: value for key, value in manifest.training.items() if key == "encoder_revision"}
    manifest = replace(manifest, training={"params": plan.params(), "data": about, **outcome(trained.run), **revision})
    if new.stock is not None:
        return HuggingFaceModel(new, manifest), applied
    return Classifier(new.network, new.tokenizer, replace(manifest, head=cast(Any, new.network.head.spec))), applied
