"""Which model a task exports, and the folder of a model as it ships. Asking loads no heavy library."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from pessimix.config.settings import ThresholdTarget, require_rule
from pessimix.errors import PessimixError
from pessimix.files import read_json
from pessimix.model.manifest import Manifest
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import is_fixed
from pessimix.pipeline.runs import RECORD, audited_method, first_seed


def has_recommend_stage() -> bool:
    """The first dvc.yaml has none, so there `evaluate` recommends, and MoS is exported."""
    return bool(read_json(paths.shared_stamp("layout")) > 1)


def recommended(task: str) -> dict[str, Any]:
    return dict(read_json(paths.choice(task, "recommendation"))["recommendation"])


def exported_choice(task: str) -> tuple[str, str]:
    """The model and its rule."""
    settings = read_json(paths.stamp(task, "export"))
    model, rule = settings["method"], settings["rule"]
    if model == paths.FIXED and not is_fixed(task):
        raise PessimixError(f'export.method is "fixed", but the task "{task}" has no cue to remove. Set it to auto.')
    if rule != "auto":
        return audited_method(task) if model == "auto" else model, rule
    if has_recommend_stage() and model in ("auto", (advice := recommended(task))["model"]):
        return advice["model"], advice["rule"]
    return model, Manifest.read(paths.run(task, model, first_seed())).rule


def threshold_target(task: str) -> ThresholdTarget | None:
    settings = read_json(paths.stamp(task, "export"))["threshold"]
    return None if settings["positive"] is None else ThresholdTarget(**settings)


def write_shipped(task: str, model: str, rule: str, seed: int, folder: Path) -> None:
    """A copy of the run, with this default rule, the card's label column, its discount and any threshold."""
    from pessimix.model.discount import Discount
    from pessimix.model.model_card import write_descriptions

    source, label_column = paths.run(task, model, seed), read_json(paths.stamp(task, "export"))["label_column"]
    manifest = replace(Manifest.read(source), rule=rule, label_column=label_column)
    discount = Discount.read(paths.discount(task, model, seed))
    require_rule(rule, has_discount=discount is not None)
    if target := threshold_target(task):
        from pessimix.pipeline.saved import saved_threshold

        manifest = replace(manifest, threshold=saved_threshold(task, model, seed, rule, target))
    ignore = shutil.ignore_patterns(RECORD)
    shutil.copytree(source, folder, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True)
    write_descriptions(folder, manifest, discount)
