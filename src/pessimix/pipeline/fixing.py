"""Removing cues from a task's models. Each fix is a call to `pessimix.fix`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pessimix
from pessimix.errors import FixFailed, PessimixError, warn
from pessimix.files import write_json
from pessimix.pipeline.encoding import frozen_output
from pessimix.pipeline.steps import Step, complete, key_of
from pessimix.pipeline.task import FIXED, RECORD, Run, Task
from pessimix.pipeline.training import training_encoding


def fix(task: Task, runs: Sequence[Run], named: Mapping[str, Any], confirmed: Mapping[str, Any]) -> None:
    """Remove the cues from each run. With none, or with fix.remedy none, the task has no fixed model.

    A fix that fails is saved as well, so that the report can show it.
    """
    if task.params.fix.remedy == "none":
        named = confirmed = {}
    write_json(task.models / FIXED / "cues.json", {"named": named, "confirmed": confirmed})
    cues, steps = {**named, **confirmed}, []
    encoded = [training_encoding(task)] if cues and task.params.encoder.frozen_layers else []
    for run in runs if cues else ():
        key = key_of(FIXED, run.key, list(cues.items()), task.params.fix.model_dump())  # the run's key covers the rows
        out = task.run(FIXED, run.record["params"]["seed"]).folder
        work = partial(_fix, task, run, cues, key, encoded[0].result if encoded else None)
        steps.append(Step(f"{task.name} {run.record['name']}: fixing", key, work, out, encoded))
    complete(task, steps)


def _fix(
    task: Task, run: Run, cues: Mapping[str, Any], key: str, encoded: Path | None, out: Path, checkpoints: Path
) -> None:
    from pessimix.tracking.live import tracked_training

    iid, settings, before = task.dataset("iid"), task.params.fix, run.record
    known = {name: value for name, value in before["params"].items() if name != "training"}
    record = before | {"name": f"{FIXED} {before['name']}", "fingerprint": key, "params": known}
    with tracked_training(record) as history:
        try:
            model: Any = pessimix.fix(
                run.folder, iid.rows("train"), dev=iid.rows("dev"), label="label", cues=cues, remedy=settings.remedy,
                strength=settings.strength, epochs=settings.epochs, lr=settings.learning_rate, checkpoints=checkpoints,
                frozen_output=frozen_output(task, encoded) if encoded else None,
                **asdict(task.params.compute.device_settings),
            )  # fmt: skip
        except FixFailed as failure:
            warn(f"{failure} The report will show this model, which is never shipped.")
            model = failure.model
        except PessimixError as error:
            raise PessimixError(f"{error} To run without the fix, set fix.remedy to none in params.yaml.") from None
    training = model.manifest.training | {"data": before["data"]}
    manifest = replace(model.manifest, label_column=task.label_column, training=training)
    replace(model, manifest=manifest).save_pretrained(out)
    write_json(out / RECORD, _as_a_training(record, training) | {"history": history})


def _as_a_training(record: dict[str, Any], training: dict[str, Any]) -> dict[str, Any]:
    """So that the report and MLflow treat the fix as one."""
    done = training["fix"]
    earlier_steps = record["steps"] if done["start"] == "model" else 0
    about = {"start": done["start"], "remedy": done["remedy"], "cues": ", ".join(cue["name"] for cue in done["cues"])}
    return record | {
        "title": f"Fixed {record['title']}",
        "params": record["params"] | {"training": training["params"]["training"], "fix": about},
        "dev": training["dev"],
        "epoch": training["epoch"],
        "steps": earlier_steps + (0 if done["remedy"] == "subtract" else training["steps"]),  # subtract trains nothing
    }
