"""Where each stage's files lie, from the project's root. dvc.yaml names the same places."""

import os
from pathlib import Path

from pessimix.model.manifest import DISCOUNT_FILE

STAMPS = Path("stamps")
RESUME = Path(".resume")
SCRATCH = Path(".dvc/tmp/pessimix")  # git and DVC both ignore it
SWEEP_LOGS = Path(".sweep")
MODELS = Path("models")
REPORTS = Path("reports")
FIXED = "fixed"  # the name of the model that the fix stage makes


def offline_folder() -> Path | None:
    """The folder whose files replace the downloads. `make repro DATA=folder` links it here."""
    # `dvc exp run --temp` and --queue work in a copy that lacks the link, and name the project in DVC_ROOT.
    folders = (Path(root, "data/offline") for root in ("", os.environ.get("DVC_ROOT", "")))
    return next((folder for folder in folders if folder.is_symlink() or folder.exists()), None)


def card(task: str) -> Path:
    return Path("data/tasks") / f"{task}.yaml"


def stamp(task: str, name: str) -> Path:
    return STAMPS / "params" / task / f"{name}.json"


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


def chosen_run(task: str, seed: int) -> Path:
    """The file that names one seed's run of the exported method."""
    return choice(task, f"seeds/seed-{seed}")


def run(task: str, model: str, seed: int) -> Path:
    """`model` is a method's name, FIXED, or "ablation": MoS at the chosen K with α = 0."""
    # Stages that come before the fix depend on whole folders, so its model and predictions lie outside those.
    return MODELS / task / (FIXED if model == FIXED else f"runs/{model}") / f"seed-{seed}"


def discount(task: str, model: str, seed: int) -> Path:
    if model == FIXED:  # only the remedy `subtract` gives it one
        return run(task, model, seed) / DISCOUNT_FILE
    return MODELS / task / "discounts" / model / f"seed-{seed}.json"


def exported(task: str) -> Path:
    return MODELS / task / "chosen"


def prediction_folder(task: str, kind: str) -> Path:
    return Path("predictions") / kind / task


def run_predictions(task: str, kind: str, model: str, seed: int) -> Path:
    folder = Path("predictions", FIXED, task, kind) if model == FIXED else prediction_folder(task, kind) / model
    return folder / f"seed-{seed}"


def predictions(task: str, kind: str, model: str, seed: int, name: str) -> Path:
    return run_predictions(task, kind, model, seed) / f"{name}.parquet"


def result(task: str, name: str) -> Path:
    return Path("results") / task / name


def audit_result(task: str, name: str, model: str) -> Path:
    """`name` is "mined" or "shortcuts", and `model` the exported method or FIXED."""
    return result(task, f"{name}_{FIXED}" if model == FIXED else name)
