"""Carry out a recipe: train its model from the encoded rows, and save it with its record."""

import os
from functools import partial
from pathlib import Path

import numpy as np

from pessimix.api.monitor import ProgressMonitor
from pessimix.config.params import parse_settings
from pessimix.config.settings import DeviceSettings, EncoderSettings, TrainingSettings
from pessimix.files import read_json, write_json
from pessimix.folders import new_folder
from pessimix.model.devices import announce
from pessimix.model.network import Network
from pessimix.model.stored_rows import read_rows
from pessimix.pipeline import paths
from pessimix.pipeline.runs import RECORD, Recipe, read_record
from pessimix.predictors.classifier import Classifier
from pessimix.tracking.live import live_run
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.fitting import Plan, fit_classifier, outcome
from pessimix.training.loop import Examples, Monitor
from pessimix.training.methods.registry import method_class


def fit(recipe: Recipe, out: Path) -> None:
    about, record = recipe.sets["train"], recipe.describe()
    method = parse_settings(method_class(recipe.method), recipe.settings, recipe.method)
    encoder = EncoderSettings(**about["encoder"]["settings"])
    plan = Plan(recipe.method, method, encoder, TrainingSettings(**recipe.training), recipe.seed)
    device = DeviceSettings(**read_json(paths.shared_stamp("device")))
    # Outside the stage's outputs, which DVC deletes before it runs the stage again.
    checkpoints = Checkpoints(paths.RESUME / out, recipe.fingerprint)
    examples = {name: _examples(recipe.task, name) for name in recipe.sets}
    load_erm = partial(_load_erm, recipe, encoder) if recipe.erm else None
    train = partial(fit_classifier, plan, examples, record["data"], about["labels"], about["text_columns"], device)
    if os.environ.get("RANK", "0") != "0":
        train(Monitor(), checkpoints, load_erm)
        return
    announce(device)
    # Locked from the start, since a second job for the same run would share its checkpoints.
    with new_folder(out) as folder, live_run(record) as log:
        model, run = train(ProgressMonitor(log), checkpoints, load_erm)
        model.save_pretrained(folder)
        write_json(folder / RECORD, record | outcome(run) | {"title": method.title, "history": run.history})
    checkpoints.clear()


def _examples(task: str, name: str) -> Examples:
    folder = paths.encoded(task, "iid", name)
    return Examples(read_rows(folder), np.load(folder / "labels.npy"))


def _load_erm(recipe: Recipe, encoder: EncoderSettings) -> tuple[Network, int]:
    folder = paths.run(recipe.task, "erm", recipe.seed)
    network = Classifier.from_pretrained(folder, "cpu").network
    network.encoder.freeze(encoder.frozen_layers)
    return network, read_record(folder)["steps"]
