"""Remove the chosen cues from one seed's model of the exported method."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from pessimix.errors import PessimixError
from pessimix.files import read_json, write_json
from pessimix.folders import new_folder
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import fix_fingerprint, is_fixed, leave_empty
from pessimix.pipeline.preloading import CHECKS, MODELS, rerun_with
from pessimix.pipeline.runs import RECORD, audited_method, holds_run, read_record


def fix(task: str, seed: int) -> None:
    out = paths.run(task, paths.FIXED, seed)
    if not is_fixed(task):
        leave_empty(out)
    elif holds_run(out, fix_fingerprint(task, seed)):  # a job that outlived its `pessimix sweep`
        print(f"{task} seed={seed}: already fixed", file=sys.stderr)
    else:
        rerun_with((*MODELS, *CHECKS))
        print(f"{task} seed={seed}: fixing", file=sys.stderr, flush=True)
        _fix(task, seed, out)


def _fix(task: str, seed: int, out: Path) -> None:
    from pessimix.api.fix import fix as fix_model
    from pessimix.cues.kinds import cue_from_json
    from pessimix.data.dataset import SEGMENT_COLUMNS, Dataset

    source, key = paths.run(task, audited_method(task), seed), fix_fingerprint(task, seed)
    settings, chosen = read_json(paths.stamp(task, "fix")), read_json(paths.choice(task, "cues"))
    cues = chosen["card"] | {name: cue_from_json(entry) for name, entry in chosen["diagnosis"].items()}
    dataset, before = Dataset.open(paths.tables(task, "iid")), read_record(source)
    columns = dict(zip(SEGMENT_COLUMNS, dataset.text_columns, strict=False))
    train, dev = (dataset.table(name).rename(columns=columns) for name in ("train", "dev"))
    # Locked from the start, since a second job for the same run would share its checkpoints.
    with new_folder(out) as folder:
        try:
            model: Any = fix_model(
                source, train, dev=dev, cues=cues, remedy=settings["remedy"], epochs=settings["epochs"],
                lr=settings["learning_rate"], checkpoints=paths.RESUME / out / key,
                **read_json(paths.shared_stamp("device")),
            )  # fmt: skip
        except PessimixError as error:
            raise PessimixError(f"{error} To run without the fix, set fix.remedy to none in params.yaml.") from None
        training = model.manifest.training | {"data": before["data"]}
        manifest = replace(model.manifest, label_column=settings["label_column"], training=training)
        replace(model, manifest=manifest).save_pretrained(folder)
        write_json(folder / RECORD, _record(before, training, key))
    shutil.rmtree(paths.RESUME / out, ignore_errors=True)


def _record(before: dict[str, Any], training: dict[str, Any], key: str) -> dict[str, Any]:
    """As a training's, so that the report and MLflow treat it as one."""
    done = training["fix"]
    earlier_steps = before["steps"] if done["start"] == "model" else 0
    about = {"start": done["start"], "remedy": done["remedy"], "cues": ", ".join(cue["name"] for cue in done["cues"])}
    return before | {
        "name": f"{paths.FIXED} {before['name']}",
        "title": f"Fixed {before['title']}",
        "fingerprint": key,
        "params": before["params"] | {"training": training["params"]["training"], "fix": about},
        "dev": training["dev"],
        "epoch": training["epoch"],
        "steps": earlier_steps + (training["steps"] if done["tried"] else 0),  # subtract trains nothing
        "history": [],
    }
