"""The pipeline's audits. Each is a call to `pessimix.audit`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pessimix
from pessimix.config.audit import MiningSettings
from pessimix.config.cards import DIAGNOSIS
from pessimix.errors import inform
from pessimix.files import folder_hashes, read_json, write_json
from pessimix.names import distinct_names
from pessimix.pipeline.steps import STORE, Step, complete, key_of
from pessimix.pipeline.task import FIXED, Run, Task

if TYPE_CHECKING:
    import pandas as pd

    from pessimix.data.dataset import Dataset

CONFIRMED = "confirmed.json"


def diagnose(task: Task, run: Run) -> dict[str, Any]:
    """The run's shortcuts that the diagnosis set confirms against dev, less those that the card's cues cover.

    Test is left to score the fix.
    """
    out = task.results / DIAGNOSIS
    if task.is_diagnosed:
        # Attribution is the slow part of an audit, and would use up rows of dev. A fix needs only the common cues.
        mining = replace(task.params.mining, examples=0, rule=None)
        key = _key(task, DIAGNOSIS, [run], mining, task.card.cues)
        complete(task, [Step(f"{task.name}: diagnosing", key, partial(_diagnose, task, run, mining), out)])
        confirmed = ", ".join(read_json(out / CONFIRMED)) or "none"
        inform(f"{task.name}: shortcuts that the diagnosis set confirms, beyond the card's cues: {confirmed}")
    else:
        write_json(out / CONFIRMED, {})
    return read_json(out / CONFIRMED)


def audit(task: Task, settings: Mapping[str, MiningSettings]) -> None:
    """Audit the first seed of each of these models, on test against each OOD set. The search reads only dev."""
    steps = []
    for model, mining in settings.items():
        key = _key(task, "ood", [task.run(model), task.run("erm")], mining, task.card.cues)
        work = partial(_audit_each_set, task, model, mining)
        steps.append(Step(f"{task.name} {model}: auditing", key, work, task.results / "audits" / model))
    complete(task, steps)


def _key(task: Task, kind: str, runs: list[Run], mining: MiningSettings, cues: Mapping[str, Any]) -> str:
    tables = [folder_hashes(task.tables(each)) for each in ("iid", kind)]
    return key_of(kind, tables, [run.key for run in runs], asdict(mining), asdict(task.params.scoring), cues)


def _diagnose(task: Task, run: Run, mining: MiningSettings, out: Path, _: Path) -> None:
    import numpy as np

    from pessimix.config.cues import named_cues
    from pessimix.data.dataset import texts_of

    iid = task.dataset("iid")
    found = _audit(task, run, mining, _rows(iid, "dev"), task.dataset(DIAGNOSIS), DIAGNOSIS)
    found.write(out)
    train = texts_of(iid.table("train"))
    named = named_cues(task.card.cues, iid.text_columns, train).values()
    covered = [cue.rows(train) for cue in named if not cue.many_valued]
    shortcuts = {finding.cue for finding in found.shortcuts if finding.cue.key not in {cue.key for cue in named}}
    new = [cue for cue in shortcuts if not any(np.isin(cue.rows(train), rows).all() for rows in covered)]
    new.sort(key=lambda cue: (cue.short_name(), repr(cue.to_json())))  # not by the evidence, which any edit moves
    names = distinct_names([*task.card.cues, *(cue.short_name() for cue in new)])[len(task.card.cues) :]
    write_json(out / CONFIRMED, {name: cue.entry(iid.text_columns) for name, cue in zip(names, new, strict=True)})


def _audit_each_set(task: Task, model: str, mining: MiningSettings, out: Path, _: Path) -> None:
    iid, ood = task.dataset("iid"), task.dataset("ood")
    options = {
        "search": _rows(iid, "dev"),
        "cues": (task.cues if model == FIXED else task.card.cues) or None,
        "beside": {} if model == "erm" else {"erm": task.run("erm").folder},
    }
    for name in ood.sets or [None]:
        _audit(task, task.run(model), mining, _rows(iid, "test"), ood, name, **options).write(out / (name or "test"))


def _audit(
    task: Task, run: Run, mining: MiningSettings, iid: pd.DataFrame, others: Dataset, name: str | None, **options: Any
) -> pessimix.Audit:
    from pessimix.data.clusters import CLUSTER

    if name:
        ood = _rows(others, name)
        options |= {"ood": ood, "ood_map": others.sets[name].label_map, "cluster": CLUSTER if CLUSTER in ood else None}
    settings = asdict(mining) | asdict(task.params.scoring) | asdict(task.params.compute.device_settings)
    # The cache lasts as long as the run, so that other settings, or a killed stage, ask the model nothing twice.
    return pessimix.audit(run.folder, iid=iid, label="label", cache=STORE / run.key / "audit", **settings, **options)


def _rows(dataset: Dataset, name: str) -> pd.DataFrame:
    from pessimix.data.clusters import CLUSTER
    from pessimix.data.tables import SOURCE

    rows, table = dataset.rows(name), dataset.table(name)
    if CLUSTER in table:
        rows[CLUSTER] = table[CLUSTER]
    rows.attrs[SOURCE] = dataset.sets[name].title
    return rows
