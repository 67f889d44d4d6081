"""From a card's sources to checked tables."""

import os
import shutil
from pathlib import Path

from pessimix.data import sources
from pessimix.files import file_sha256, fingerprint, folder_hashes, read_json, write_json
from pessimix.pipeline.task import Task

INPUTS = "inputs.json"


def download(task: Task, kind: str) -> None:
    """Fetch, copy or generate the raw files of one kind of set, unless their sources are as before."""
    raw, inputs = task.raw(kind), sources.describe_inputs(task.card, kind, Path(), _data_folder())
    if (raw / INPUTS).exists() and fingerprint(read_json(raw / INPUTS)) == fingerprint(inputs):
        return
    shutil.rmtree(raw, ignore_errors=True)
    sources.download(task.card, kind, Path(), _data_folder(), raw)
    write_json(raw / INPUTS, inputs)  # last, as the sign that the folder is whole


def describe_encoder(task: Task) -> None:
    """Record a local encoder's files, which dvc.yaml cannot name, so that a change to them trains again."""
    write_json(task.encoder_files, folder_hashes(Path(task.params.encoder.name)))


def validate(task: Task, kind: str) -> None:
    from pessimix.data.prepare import prepare

    prepare(task.card, kind, task.raw(kind), task.tables(kind), **task.params.data.model_dump())
    if kind == "iid":
        source = read_json(task.raw(kind) / INPUTS)["sets"]["train"]["source"]
        write_json(task.tables(kind) / "label_column.json", source.get("columns", {}).get("label", "label"))


def checksums(task: Task) -> dict[str, str]:
    """Of each set's own table, since several sets can be cut from one source."""
    paths = (path for kind in ("iid", "ood", "diagnosis") for path in sorted(task.tables(kind).glob("*.parquet")))
    return {path.stem: file_sha256(path) for path in paths}


def _data_folder() -> Path | None:
    """The folder whose files replace the downloads. `make repro DATA=folder` links it here."""
    # `dvc exp run --temp` and --queue work in a copy that lacks the link, and name the project in DVC_ROOT.
    folders = (Path(root, "data/offline") for root in ("", os.environ.get("DVC_ROOT", "")))
    return next((folder for folder in folders if folder.is_symlink() or folder.exists()), None)
