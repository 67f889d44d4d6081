"""Carry out a recipe: the part of the train stage that needs PyTorch."""

from functools import partial
from pathlib import Path

import numpy as np

from pessimix.config.params import parse_settings
from pessimix.config.settings import EncoderSettings, TrainingSettings
from pessimix.files import new_folder, write_json
from pessimix.model.classifier import Classifier
from pessimix.model.network import Network
from pessimix.model.pretrained import load_encoder, load_tokenizer
from pessimix.model.stored_rows import read_rows
from pessimix.pipeline import paths
from pessimix.pipeline.monitor import watching
from pessimix.pipeline.runs import RECORD, Recipe, read_record
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.loop import Examples, Trainer
from pessimix.training.methods.registry import method_class
from pessimix.training.packaging import as_classifier, outcome
from pessimix.training.run import run_method


def fit(recipe: Recipe, out: Path) -> None:
    about, record = recipe.sets["train"], recipe.describe()
    encoder = EncoderSettings(**about["encoder"]["settings"])
    method = parse_settings(method_class(recipe.method), recipe.settings, recipe.method)
    # Outside the stage's outputs, which DVC deletes before it runs the stage again.
    checkpoints = Checkpoints(paths.RESUME / out, recipe.fingerprint)
    trainer = Trainer(
        load_encoder=partial(load_encoder, encoder),
        train=_examples(recipe.task, "train"),
        dev=_examples(recipe.task, "dev"),
        classes=len(about["labels"]),
        settings=TrainingSettings(**recipe.training),
        seed=recipe.seed,
        checkpoints=checkpoints,
        load_erm=partial(_load_erm, recipe, encoder) if recipe.erm else None,
    )
    if not trainer.accelerator.is_main_process:
        run_method(method, trainer)
        return
    with watching(record) as trainer.monitor:
        run = run_method(method, trainer)
        tokenizer = load_tokenizer(encoder.name, encoder.max_length)
        interface = {"labels": about["labels"], "text_columns": about["text_columns"]}
        with new_folder(out) as folder:
            as_classifier(run, tokenizer, record["params"], record["data"], **interface).save_pretrained(folder)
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
