"""Training a task's models, each from a recipe."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pessimix.config.params import parse_settings
from pessimix.errors import PessimixError, inform, warn
from pessimix.files import file_sha256, read_json, show_size, write_json
from pessimix.pipeline.encoding import encoding, read_encoded
from pessimix.pipeline.steps import Step, complete, is_first_process, key_of, missing
from pessimix.pipeline.task import RECORD, Run, Task
from pessimix.training.methods.registry import method_class

if TYPE_CHECKING:
    from pessimix.model.network import Network
    from pessimix.training.methods.base import Method

CHECKPOINT_COPIES = 4  # the weights, the best epoch's weights, and AdamW's two moments
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


@dataclass(frozen=True)
class Recipe:
    """With the task's rows and params, it decides a model."""

    method: str
    seed: int
    settings: Mapping[str, Any] = field(default_factory=dict)  # the method's own. MoS needs experts and alpha


def train(task: Task, recipes: Mapping[Run, Recipe]) -> None:
    """Give each run the model of its recipe. Equal recipes are trained once, and finished ones not again."""
    params, data, encoded = task.params, _sources(task), training_encoding(task)

    def step(recipe: Recipe, out: Path | None = None) -> Step:
        name = recipe.method
        if recipe.method == "mos":
            full = {**recipe.settings, "alpha": float(recipe.settings["alpha"]), "penalty": asdict(params.penalty)}
            recipe, name = replace(recipe, settings=full), f"mos K={full['experts']} α={full['alpha']:g}"
        name += f" seed={recipe.seed}"
        devices = params.compute.devices  # each process draws its own dropout
        key = key_of(task.name, asdict(recipe), encoded.key, asdict(params.training), devices, task.label_column)
        record = {"task": task.name, "name": name, "fingerprint": key, "data": data}
        # A baseline may start from the plain classifier.
        erm = None if recipe.method in ("erm", "mos") else step(Recipe("erm", recipe.seed))
        work = partial(_fit, task, recipe, record, encoded.result, Run(erm.result) if erm else None)
        return Step(f"{task.name} {name}: training", key, work, out, (encoded, erm) if erm else (encoded,), devices)

    steps = [step(recipe, run.folder) for run, recipe in recipes.items()]
    if count := len(missing(steps)):
        _check_methods(task)
        _estimate_disk(task, count)
    complete(task, steps)


def training_encoding(task: Task) -> Step:
    """The step that encodes train and dev, for every training and fix."""
    iid, params, data = task.dataset("iid"), task.params, _sources(task)
    rows = [data, iid.labels, iid.text_columns, [file_sha256(iid.folder / f"{name}.parquet") for name in data]]
    encoder = [asdict(params.encoder), read_json(task.encoder_files), params.compute.precision]
    return encoding(task, params.encoder, {name: iid.table(name) for name in data}, [rows, encoder])


def _sources(task: Task) -> dict[str, dict[str, Any]]:
    sets = task.dataset("iid").sets
    return {name: {"source": sets[name].source, "sha256": sets[name].sha256} for name in ("train", "dev")}


def _check_methods(task: Task) -> None:
    """Refuse now what a method would refuse when its turn came, perhaps hours later."""
    mos = {"alpha": max(task.params.sweep.alphas), "penalty": asdict(task.params.penalty)}
    for name, settings in (task.params.methods | {"mos": mos}).items():
        method = _method(name, settings or {})
        try:
            method.check(task.params.training)
        except PessimixError as error:
            raise PessimixError(f'params.yaml cannot train {name} on the task "{task.name}". {error}') from None


def _method(name: str, settings: Mapping[str, Any]) -> Method:
    return parse_settings(method_class(name), settings, f"methods.{name} in params.yaml")


def _estimate_disk(task: Task, count: int) -> None:
    size = _weight_bytes(task.params.encoder.name)
    disk = f"about {show_size(count * size)}, and {show_size(size * CHECKPOINT_COPIES)} more for each as it runs"
    inform(f"{task.name}: {count} training(s) needed. Disk: {disk if size else 'unknown'}.")
    if count * size > (free := shutil.disk_usage(".").free):
        warn(f"The models need about {show_size(count * size)}, but the disk has {show_size(free)} free.")


def _weight_bytes(encoder: str) -> int:
    """The size of the encoder's own file, or 0. The first training would download it anyway."""
    from huggingface_hub import hf_hub_download

    for name in WEIGHT_FILES:
        with suppress(OSError, ValueError):
            path = Path(encoder, name) if Path(encoder).is_dir() else Path(hf_hub_download(encoder, name))
            return path.stat().st_size
    return 0


def _fit(
    task: Task, recipe: Recipe, record: dict[str, Any], encoded: Path, erm: Run | None, out: Path, scratch: Path
) -> None:
    from pessimix.api.monitor import ProgressMonitor
    from pessimix.model.devices import announce
    from pessimix.tracking.live import tracked_training
    from pessimix.training.checkpoints import Checkpoints
    from pessimix.training.fitting import Plan, fit_classifier, outcome
    from pessimix.training.monitor import Monitor

    params, iid, examples, data = task.params, task.dataset("iid"), {}, {}
    plan = Plan(recipe.method, _method(recipe.method, recipe.settings), params.encoder, params.training, recipe.seed)
    for name, about in record["data"].items():
        examples[name], truncated = read_encoded(encoded, name)
        data[name] = about | {"rows": len(examples[name]), "truncated": truncated}
    record = record | {"params": plan.params() | {"devices": params.compute.devices}, "data": data}
    fit = partial(fit_classifier, plan, examples, data, iid.labels, iid.text_columns, params.compute.device_settings)
    checkpoints, load_erm = Checkpoints(scratch, record["fingerprint"]), partial(_load_erm, task, erm) if erm else None
    if not is_first_process():
        fit(Monitor(), checkpoints, load_erm)
        return
    announce(params.compute.device_settings)
    with tracked_training(record):
        model, run = fit(ProgressMonitor(), checkpoints, load_erm)
    replace(model, manifest=replace(model.manifest, label_column=task.label_column)).save_pretrained(out)
    write_json(out / RECORD, record | outcome(run) | {"title": plan.method.title, "history": run.history})


def _load_erm(task: Task, erm: Run) -> tuple[Network, int]:
    from pessimix.predictors.classifier import Classifier

    network = Classifier.from_pretrained(erm.folder, "cpu").network
    network.encoder.freeze(task.params.encoder.frozen_layers)
    return network, erm.record["steps"]
