"""Running steps in processes of their own: as jobs under `pessimix sweep`, or on several devices."""

import os
import pickle
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace

from pessimix.config.params import ComputeParams
from pessimix.errors import PessimixError, inform
from pessimix.pipeline.jobs import Command, Jobs, LocalJobs, Outcome, SlurmJobs, local_workers
from pessimix.pipeline.launch import count_gpus
from pessimix.pipeline.steps import JOBS, Step


def hand_out(steps: Sequence[Step], compute: ComputeParams) -> None:
    commands = {step.name: _command(step, compute) for step in steps}
    if JOBS not in os.environ:
        for name, command in commands.items():
            if command():
                raise PessimixError(f"{name} failed, as it says above.")
        return
    inform(f"Starting {len(steps)} job(s).")
    failures = []
    with _jobs(compute) as jobs:
        for count, outcome in enumerate(jobs.run(commands), start=1):
            inform(f"[{count}/{len(steps)}] {outcome.name}: {outcome.problem or 'done'}")
            failures += [outcome] * bool(outcome.problem)
    if failures:
        raise PessimixError(
            f"{len(failures)} of {len(steps)} job(s) did not finish. The others are kept, so the same command "
            "now runs only what is missing.\n" + "\n".join(map(_describe, failures))
        )


def _command(step: Step, compute: ComputeParams) -> Command:
    """The step carries its settings, so an edit to params.yaml cannot reach a job that is waiting."""
    step.home.mkdir(parents=True, exist_ok=True)
    (path := step.home / "step.pickle").write_bytes(pickle.dumps((replace(step, needs=()), compute.device_settings)))
    return Command(shlex.join([sys.executable, "-m", "pessimix.pipeline.worker", str(path)]))


def _jobs(compute: ComputeParams) -> Jobs:
    where, _, count = os.environ[JOBS].partition(":")
    workers = int(count) if count else None
    if where == "slurm":
        return SlurmJobs(compute.slurm, workers)
    return LocalJobs(local_workers(workers, compute.devices, count_gpus(compute.device_settings)))


def _describe(failure: Outcome) -> str:
    lines = [f"{failure.name}: {failure.problem}."]
    if failure.log.exists():
        log = failure.log.read_text(encoding="utf-8", errors="replace").splitlines()
        lines += [line.removeprefix("Error: ") for line in log if line.startswith("Error: ")][-1:]
        lines.append(f"Its log is {failure.log}.")
    return " ".join(lines)
