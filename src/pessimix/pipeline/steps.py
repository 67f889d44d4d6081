"""The costly work inside a stage, done once for the same inputs, here or as a job.

DVC reruns a stage whole. So each training, fix, prediction and audit is a step, which works in .resume/KEY and is then
linked into the stage's outputs. A stage that is killed, or that reruns for another step's sake, finds it there.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pessimix.files import fingerprint, link_tree, read_json, write_json
from pessimix.installation import code_fingerprint
from pessimix.pipeline.task import Task

STORE = Path(".resume")
LISTING = "step.json"  # in a step's result: its key, and the size of each file
JOBS = "PESSIMIX_JOBS"  # `pessimix sweep` sets it for the stages, to local or slurm, a colon and any number of workers


@dataclass(frozen=True)
class Step:
    name: str
    key: str
    work: Callable[[Path, Path], None]  # given a folder to fill, and one for its checkpoints. It can be pickled
    out: Path | None = None  # its place among the stage's outputs
    needs: Sequence["Step"] = ()  # those whose results it reads
    devices: int = 1

    @property
    def home(self) -> Path:
        return STORE / self.key

    @property
    def result(self) -> Path:
        return self.home / "result"


def key_of(*inputs: Any) -> str:
    """Of all that decides a step's result, but for the library's code, which this adds."""
    return fingerprint([inputs, code_fingerprint()])


def missing(steps: Iterable[Step]) -> list[Step]:
    """Those that have no result yet. Equal steps count once."""
    return [step for step in {step.key: step for step in steps}.values() if not _is_whole(step.result)]


def complete(task: Task, steps: Sequence[Step]) -> None:
    """Do those that have no result yet, after what they need, and put each one's result in its place."""
    if to_do := missing(steps):
        complete(task, [needed for step in to_do for needed in step.needs])
    if to_do := missing(to_do):
        if JOBS in os.environ or any(step.devices > 1 for step in to_do):
            from pessimix.pipeline.handing_out import hand_out

            hand_out(to_do, task.params.compute)
        else:
            for step in to_do:
                carry_out(step)
    for step in steps:
        if step.out:
            _link(step.result, step.out)


def carry_out(step: Step) -> None:
    from pessimix.folders import new_folder

    checkpoints = step.home / "checkpoints"
    if not is_first_process():
        step.work(step.result, checkpoints)
        return
    print(step.name, file=sys.stderr, flush=True)
    # Locked from the start, since a second job for the same step would share its checkpoints.
    with new_folder(step.result) as folder:
        step.work(folder, checkpoints)
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
        write_json(folder / LISTING, {"key": step.key, "files": sizes})
    shutil.rmtree(checkpoints, ignore_errors=True)


def is_first_process() -> bool:
    """Of those that train one model together. It alone saves the model."""
    return os.environ.get("RANK", "0") == "0"


def keep_finished_work(task: Task) -> None:
    """Make the task's present outputs reusable, as those that `dvc pull` or `dvc checkout` brought."""
    for key, folder in _finished_in(task.models, task.predictions, task.results).items():
        if not _is_whole(kept := STORE / key / "result"):
            _link(folder, kept)


def drop_unused_work() -> None:
    """Free the disk of all but the present outputs' steps. Call it once no stage is left to run."""
    used = _finished_in(Path("models"), Path("predictions"), Path("results"))
    for home in STORE.glob("*/"):
        if home.name not in used:
            shutil.rmtree(home)


def _finished_in(*outputs: Path) -> dict[str, Path]:
    listings = (listing for folder in outputs for listing in folder.rglob(LISTING))
    return {read_json(listing)["key"]: listing.parent for listing in listings if _is_whole(listing.parent)}


def _is_whole(result: Path) -> bool:
    try:
        sizes = read_json(result / LISTING)["files"]
        return all((result / name).stat().st_size == size for name, size in sizes.items())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False


def _link(result: Path, place: Path) -> None:
    shutil.rmtree(place, ignore_errors=True)
    link_tree(result, place)
