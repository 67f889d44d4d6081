"""Where each stage's files lie, from the project's root. dvc.yaml names the same places."""

import os
from pathlib import Path

STAMPS = Path("stamps")
RESUME = Path(".resume")
SWEEP_LOGS = Path(".sweep")
MODELS = Path("models")
REPORTS = Path("reports")


def offline_folder() -> Path | None:
    """The folder whose files replace the downloads. `make repro DATA=folder` links it here."""
    # `dvc exp run --temp` and --queue work in a copy that lacks the link, and name the project in DVC_ROOT.
    folders = (Path(root, "data/offline") for root in ("", os.environ.get("DVC_ROOT", "")))
    return next((folder for folder in folders if folder.is_symlink() or folder.exists()), None)


def card(task: str) -> Path:
    return Path("data/tasks") / f"{task}.yaml"


def stamp(task: str, name: str) -> Path:
    return STAMPS / "params" / task / f"{name}.json"


def method_stamp(task: str) -> Path:
    """The exported method's name as plain text, for a stage's command line."""
    return stamp(task, "method").with_suffix(".txt")


def shared_stamp(name: str) -> Path:
    return STAMPS / "params" / f"{name}.json"


def code_stamp(stage: str) -> Path:
    return STAMPS / "code" / f"{stage}.json"


def source_stamp(task: str, kind: str) -> Path:
    return STAMPS / kind / f"{task}.json"


def raw(task: str, kind: str) -> Path:
    return Path("data/raw") / kind / task


def tables(task: str, kind: str) -> Path:
    return Path("data") / kind / task


def encoded(task: str, kind: str, name: str) -> Path:
    return Path("data/encoded") / kind / task / name


def sweep_run(task: str, setting: str, value: float | str) -> Path:
    """`setting` is "experts" or "alpha"."""
    return MODELS / task / "sweep" / setting / str(value)


def choice(task: str, setting: str) -> Path:
    return MODELS / task / "choices" / f"{setting}.json"


def run(task: str, model: str, seed: int) -> Path:
    """`model` is a method's name, or "ablation": MoS at the chosen K with α = 0."""
    return MODELS / task / "runs" / model / f"seed-{seed}"


def discount(task: str, model: str, seed: int) -> Path:
    return MODELS / task / "discounts" / model / f"seed-{seed}.json"


def exported(task: str) -> Path:
    return MODELS / task / "chosen"


def prediction_folder(task: str, kind: str) -> Path:
    return Path("predictions") / kind / task


def run_predictions(task: str, kind: str, model: str, seed: int) -> Path:
    return prediction_folder(task, kind) / model / f"seed-{seed}"


def predictions(task: str, kind: str, model: str, seed: int, name: str) -> Path:
    return run_predictions(task, kind, model, seed) / f"{name}.parquet"


def result(task: str, name: str) -> Path:
    return Path("results") / task / name
