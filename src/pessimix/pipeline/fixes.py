"""Whether a task has a fixed model, and what decides that model. Asking loads no heavy library."""

from collections.abc import Iterator
from pathlib import Path

from pessimix.files import fingerprint, read_json
from pessimix.pipeline import paths
from pessimix.pipeline.runs import audited_method, final_runs, read_record, seeds


def is_diagnosed(task: str) -> bool:
    return read_json(paths.stamp(task, "cues"))["diagnose"]


def may_have_cues(task: str) -> bool:
    """Never with fix.remedy none, or in a project whose dvc.yaml has no fix."""
    return any(read_json(paths.stamp(task, "cues")).values())


def is_fixed(task: str) -> bool:
    """Known once `choose_cues` has run."""
    return may_have_cues(task) and any(read_json(paths.choice(task, "cues")).values())


def evaluated_runs(task: str) -> Iterator[tuple[str, int]]:
    """(model, seed) of each method's runs, and of the fixed ones."""
    yield from final_runs()
    if is_fixed(task):
        yield from ((paths.FIXED, seed) for seed in seeds())


def fix_fingerprint(task: str, seed: int) -> str:
    """The fingerprint of the model that is fixed covers train and dev."""
    inputs = paths.choice(task, "cues"), paths.stamp(task, "fix"), paths.code_stamp("fix")
    return fingerprint(
        [read_record(paths.run(task, audited_method(task), seed))["fingerprint"], *map(read_json, inputs)]
    )


def leave_empty(folder: Path) -> None:
    """DVC's graph is the same for every task, and it needs each output to exist."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "empty.txt").write_bytes(b"This task has nothing here. See the card's keys `cues` and `diagnosis`.\n")
