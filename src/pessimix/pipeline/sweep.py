"""`dvc repro`, with the heavy stages handed out as jobs. No job writes DVC's files."""

import re
import shlex
from graphlib import TopologicalSorter
from pathlib import Path

from filelock import FileLock, Timeout

from pessimix.errors import PessimixError, inform
from pessimix.pipeline import dvc_commands as dvc
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import is_diagnosed, is_fixed
from pessimix.pipeline.jobs import Command, Jobs, Outcome

TRAINING = ("train_", "fix@")
# The stages that run an encoder.
HEAVY = ("encode@", *TRAINING, "choose_cues@", "predict@", "predict_method@", "predict_fixed@", "mine@", "mine_fixed@")
# Whether a stage of the fix has any work in a task. Without, it should not wait in a cluster's queue.
HAS_WORK = {"choose_cues": is_diagnosed, "fix": is_fixed, "predict_fixed": is_fixed, "mine_fixed": is_fixed}


def sweep(jobs: Jobs) -> None:
    try:
        with FileLock(paths.SWEEP_LOGS / "lock", blocking=False), jobs:
            _reproduce(jobs)
    except Timeout:
        raise PessimixError("Another `pessimix sweep` is running in this project. Wait for it, or stop it.") from None


def _reproduce(jobs: Jobs) -> None:
    """Run light stages until only heavy ones are ready. Those that are out of date are the next wave."""
    graph = dvc.upstream_stages()
    commands = dvc.shell_commands(stage for stage in graph if stage.startswith(HEAVY))
    order = TopologicalSorter(graph)
    order.prepare()
    while order.is_active():
        light: list[str] = []
        heavy: list[str] = []
        while ready := sorted(order.get_ready()):
            for stage in ready:
                if stage.startswith(HEAVY) and stage in commands:
                    heavy.append(stage)
                else:
                    light.append(stage)
                    order.done(stage)
        dvc.reproduce(light)
        busy = [stage for stage in heavy if _has_work(stage, commands[stage])]
        dvc.reproduce([stage for stage in heavy if stage not in busy])
        if busy and (wave := _to_run(busy)):
            _run_wave({stage: commands[stage] for stage in wave}, jobs)
        order.done(*heavy)


def _has_work(stage: str, command: str) -> bool:
    has_work = HAS_WORK.get(stage.partition("@")[0])
    task = re.search(r"stages/\w+\.py (\S+)", command)
    return has_work(task[1]) if has_work and task else True


def _to_run(stages: list[str]) -> list[str]:
    """Those that are out of date and not in DVC's run cache, with their old outputs cleared."""
    stale = dvc.changes(stages)

    def may_hold_a_new_model(stage: str) -> bool:
        """A job may have outlived its sweep, and a training keeps that model if it is the right one."""
        outputs = set(stale[stage].get("changed outs", {}).values())
        return stage.startswith(TRAINING) and "changed deps" in stale[stage] and bool(outputs - {"deleted"})

    restored = dvc.restore([stage for stage in stale if not may_hold_a_new_model(stage)])
    return [stage for stage in stale if stage not in restored]


def _run_wave(wave: dict[str, str], jobs: Jobs) -> None:
    inform(f"Starting {len(wave)} job(s): {', '.join(wave)}")
    stamps, failures = _read_stamps(), []
    outcomes = jobs.run({name: Command(shlex.join(["bash", "-c", line])) for name, line in wave.items()})
    for count, outcome in enumerate(outcomes, start=1):
        # DVC's lock is free while jobs run. A commit now would file the job's outputs under the new settings.
        if _read_stamps() != stamps:
            raise PessimixError(
                "Another `dvc repro` changed the stamps while jobs ran, so the sweep stopped. Let that command "
                "end, then run the sweep again."
            )
        if outcome.problem:
            failures.append(outcome)
        else:
            dvc.commit(outcome.name)
        inform(f"[{count}/{len(wave)}] {outcome.name}: {outcome.problem or 'done'}")
    if failures:
        raise PessimixError(
            f"{len(failures)} of {len(wave)} job(s) did not finish. The others are kept, so the same command "
            "now runs only what is missing.\n" + "\n".join(map(_describe, failures))
        )


def _read_stamps() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in paths.STAMPS.rglob("*") if path.is_file()}


def _describe(failure: Outcome) -> str:
    lines = [f"{failure.name}: {failure.problem}."]
    if failure.log.exists():
        log = failure.log.read_text(encoding="utf-8", errors="replace").splitlines()
        lines += [line.removeprefix("Error: ") for line in log if line.startswith("Error: ")][-1:]
        lines.append(f"Its log is {failure.log}.")
    return " ".join(lines)
