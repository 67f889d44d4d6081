"""One pass of each final model over some sets, and those passes read back. Every figure is computed from them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pessimix.config.cues import named_cues
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Texts
from pessimix.data.clusters import CLUSTER, clusters_of
from pessimix.data.dataset import Dataset, segments, texts_of
from pessimix.data.label_map import LabelMap
from pessimix.evaluation.gold_set import GoldSet
from pessimix.files import fingerprint
from pessimix.pipeline.encoding import encoding, read_encoded
from pessimix.pipeline.steps import Step, complete, key_of
from pessimix.pipeline.task import Run, Task
from pessimix.predictors.adjusted import adjusted
from pessimix.predictors.base import Answers
from pessimix.predictors.stored import StoredPredictor, write_predictions
from pessimix.progress import progress


def predict(task: Task, tables: Mapping[str, pd.DataFrame], part: str) -> None:
    """Save every expert's opinion and the router's weights, under predictions/TASK/PART."""
    inputs = [{name: fingerprint(segments(table)) for name, table in tables.items()}, task.params.compute.precision]
    # The runs share their tokenizer and frozen layers. A run's own copy holds even if the hub's has changed since.
    erm = task.run("erm")
    encoded = encoding(task, replace(task.params.encoder, name=str(erm.folder)), tables, [erm.key, inputs])
    steps = []
    for model, runs in task.final_runs().items():
        for seed, run in zip(task.params.seeds, runs, strict=True):
            name = f"{task.name} {run.record['name']}: predicting {', '.join(tables)}"
            work = partial(_predict, task, run, encoded.result, list(tables))
            steps.append(Step(name, key_of(run.key, inputs), work, _folder(task, part, model, seed), [encoded]))
    complete(task, steps)


def saved_answers(task: Task, part: str, model: str, seed: int, name: str, texts: Texts) -> dict[str, Answers]:
    """Under each of the model's rules. `texts` are the rows of the set that was predicted under that name."""
    run = task.run(model, seed)
    # A subtraction reads as much of each row as the network did, which a saved pass does not record.
    if (manifest := run.manifest).subtraction:
        from pessimix.model.pretrained import load_tokenizer
        from pessimix.model.read_part import read_part

        texts = read_part(load_tokenizer(run.folder, manifest.max_length), texts, manifest.max_length)
    stored = StoredPredictor(manifest.labels, _folder(task, part, model, seed) / f"{name}.parquet")
    return adjusted(stored, manifest).answer_by_rule(texts)


def gold_set(dataset: Dataset, name: str, labels: list[str], cues: Mapping[str, Cue] | None = None) -> GoldSet:
    """`labels` are the models'."""
    info, table = dataset.sets[name], dataset.table(name)
    label_map, texts = LabelMap(labels, info.labels, info.label_map), texts_of(table)
    clusters = clusters_of(texts.segments, table.get(CLUSTER), info.title)
    # A set's results are broken down by a column through the card's `groups`.
    cue_rows = {cue_name: cue.rows(texts) for cue_name, cue in (cues or {}).items() if not cue.many_valued}
    return GoldSet(label_map, label_map.gold(table), table[info.groups], clusters, cue_rows)


def cues_of(task: Task) -> dict[str, Cue]:
    iid = task.dataset("iid")
    return named_cues(task.cues, iid.text_columns, texts_of(iid.table("train")))


def _folder(task: Task, part: str, model: str, seed: int) -> Path:
    return task.predictions / part / model / f"seed-{seed}"


def _predict(task: Task, run: Run, encoded: Path, names: list[str], out: Path, _: Path) -> None:
    from pessimix.model.devices import announce, place
    from pessimix.predictors.classifier import Classifier
    from pessimix.predictors.model import ROWS_PER_CHUNK

    announce(device := task.params.compute.device_settings)
    network = place(Classifier.from_pretrained(run.folder, "cpu").network, device)
    network.encoder.freeze(task.params.encoder.frozen_layers)
    for name in names:
        rows = read_encoded(encoded, name)[0].rows
        chunks = np.split(np.arange(len(rows)), range(ROWS_PER_CHUNK, len(rows), ROWS_PER_CHUNK))
        with progress(f"Predicting {name}", len(rows)) as advance:
            write_predictions((network.predict(rows.take(chunk), advance) for chunk in chunks), out / f"{name}.parquet")
