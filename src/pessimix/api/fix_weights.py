"""The remedies that change the weights: repair the rows, train on them, and make the result a model like the first."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from pessimix.api.monitor import ProgressMonitor
from pessimix.api.training_sets import TrainingSets
from pessimix.config.settings import DeviceSettings
from pessimix.fixing.distilling import distil
from pessimix.fixing.problem import Problem
from pessimix.fixing.record import Applied
from pessimix.fixing.remedies.base import Need
from pessimix.fixing.remedies.distil import Distil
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
    takes["scores"] = True
    repair = repair_for(problem, remedy, plan.seed, [need for need in takes if takes[need]])
    applied, named = Applied.of(repair), [name for name in problem.cues if name not in problem.earlier_strengths]
    if start != "encoder" and all(applied.how[name].remedy == Distil.name for name in named):
        # The weights that it goes on from lack an earlier fix's cues already.
        repair, pretrained, new = repair_for(problem.only(named), Distil.name, plan.seed, ["scores"]), None, model
    else:
        pretrained = pretrained_start(start, model, manifest, plan, len(problem.train.gold))
        new, run = train(model, repair, plan, pretrained, device, ProgressMonitor(), checkpoints)
    if distilled := [each for each in repair.remedies if isinstance(each, Distil)]:
        new, run = distil(
            new, distilled, plan, settings["learning_rate"] is not None, device, ProgressMonitor(), checkpoints
        )

    applied = Applied.of(repair, "encoder" if pretrained else "model")
    about = {name: sets.about(name) for name in sets.tables}
    revision = {key: value for key, value in manifest.training.items() if key == "encoder_revision"}
    manifest = replace(manifest, training={"params": plan.params(), "data": about, **outcome(run), **revision})
    if new.stock is not None:
        return HuggingFaceModel(new, manifest), applied
    return Classifier(new.network, new.tokenizer, replace(manifest, head=cast(Any, new.network.head.spec))), applied
