"""Running a wave of commands through submitit, on this host or on Slurm."""

import os
import shlex
import shutil
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import submitit

from pessimix.config.params import SlurmParams
from pessimix.errors import PessimixError, warn
from pessimix.files import fingerprint
from pessimix.pipeline.launch import require_gpus

LOGS = Path(".sweep")
MAX_REQUEUES = 20
NO_TIME_LIMIT = 60 * 24 * 365  # in minutes; submitit's local jobs must have one
# The states in which Slurm has given a job up. From PREEMPTED or NODE_FAIL it moves on at once if it requeues.
GIVEN_UP = ("CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE")


@dataclass
class Command(submitit.helpers.Checkpointable):
    """Being checkpointable, it is requeued when pre-empted or out of time, and its step then resumes."""

    line: str
    environment: dict[str, str] = field(default_factory=dict)

    def __call__(self) -> int:
        with subprocess.Popen(shlex.split(self.line), env=os.environ | self.environment) as process:
            try:
                return process.wait()
            finally:
                process.terminate()


@dataclass(frozen=True)
class Outcome:
    name: str
    problem: str | None
    log: Path


class Jobs(ABC):
    """Leaving the `with` block cancels the jobs that have not ended."""

    def __init__(self) -> None:
        self.unfinished: dict[str, submitit.Job] = {}

    def __enter__(self) -> "Jobs":
        return self

    def __exit__(self, *_: object) -> None:
        for job in self.unfinished.values():
            job.cancel(check=False)

    @abstractmethod
    def run(self, commands: Mapping[str, Command]) -> Iterator[Outcome]:
        """Yield each command's outcome as it ends."""

    def _finish(self, name: str, given_up: str | None = None) -> Outcome:
        job = self.unfinished.pop(name)
        if given_up:
            problem = f"was ended by Slurm as {given_up}"
        elif not job.paths.result_pickle.exists() or job.exception():
            problem = "was cancelled or stopped before it finished"
        elif status := job.result():
            problem = f"was killed by signal {-status}" if status < 0 else f"failed with status {status}"
        else:
            problem = None
        return Outcome(name, problem and f"job {job.job_id} {problem}", job.paths.stdout)


class LocalJobs(Jobs):
    """submitit starts a local job at once, so a command waits here until a worker is free."""

    def __init__(self, workers: Sequence[dict[str, str]]) -> None:
        super().__init__()
        self.workers = workers
        self.executor = submitit.LocalExecutor(LOGS / "%j")
        self.executor.update_parameters(timeout_min=NO_TIME_LIMIT, stderr_to_stdout=True)

    def run(self, commands: Mapping[str, Command]) -> Iterator[Outcome]:
        waiting, idle = list(commands), list(self.workers)
        busy: dict[str, dict[str, str]] = {}
        while waiting or busy:
            while waiting and idle:
                name = waiting.pop(0)
                busy[name] = idle.pop(0)
                self.unfinished[name] = self.executor.submit(replace(commands[name], environment=busy[name]))
            time.sleep(0.2)
            for name in [name for name in busy if self.unfinished[name].done()]:
                idle.append(busy.pop(name))
                yield self._finish(name)


def local_workers(count: int | None, devices: int, gpus: int) -> list[dict[str, str]]:
    """Each worker's environment: its GPUs, and its share of the cores."""
    require_gpus(devices, gpus)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else list(map(str, range(gpus)))
    groups = [",".join(names[start : start + devices]) for start in range(0, gpus - devices + 1, devices)]
    # With no GPU to share out nothing is hidden, so a job can still warn of one that PyTorch cannot use.
    cards = [{"CUDA_VISIBLE_DEVICES": group} for group in groups] or [{}]
    count = count or len(cards)
    shared = {}
    if count * devices > 1 and "OMP_NUM_THREADS" not in os.environ:
        shared["OMP_NUM_THREADS"] = str(max(1, usable_cores() // (count * devices)))
    return [shared | cards[place % len(cards)] for place in range(count)]


def usable_cores() -> int:
    """Those that this process may run on, which inside a Slurm job are fewer than the host has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class SlurmJobs(Jobs):
    """A wave is one job array. Its states come from squeue, since submitit's sacct needs an accounting database."""

    def __init__(self, params: SlurmParams, at_once: int | None) -> None:
        super().__init__()
        if not shutil.which("sbatch"):
            raise PessimixError("--slurm needs sbatch, which is not on the PATH. Run this on a cluster's login node.")
        self.name = f"pessimix-{fingerprint(str(Path.cwd()))[:8]}"
        states = self._states()
        if states is None:
            raise PessimixError("Slurm does not answer. Check it with `sinfo`.")
        if any(state not in (*GIVEN_UP, "COMPLETED") for state in states.values()):
            raise PessimixError(
                f"An earlier sweep of this project still has jobs. Wait for them, or run `scancel --name {self.name}`."
            )
        self.executor = submitit.SlurmExecutor(LOGS / "%j", max_num_timeout=MAX_REQUEUES)
        self.executor.update_parameters(
            job_name=self.name,
            time=params.minutes,
            stderr_to_stdout=True,
            # submitit writes True as a flag with no value.
            additional_parameters={name: value for name, value in params.options.items() if value is not False},
            # In Slurm 22.05 to 23.02, srun does not take this from the job, and would run on one core.
            srun_args=[f"--cpus-per-task={cores}"] if (cores := params.options.get("cpus-per-task")) else [],
            **({"array_parallelism": at_once} if at_once else {}),
        )

    def run(self, commands: Mapping[str, Command]) -> Iterator[Outcome]:
        try:
            self.unfinished = dict(zip(commands, self.executor.submit_array(list(commands.values())), strict=True))
        except submitit.core.utils.FailedJobError as error:
            raise PessimixError(f"Slurm refused the jobs. Check compute.slurm in params.yaml. {error}") from None
        started = time.monotonic()
        while self.unfinished:
            # Short jobs are seen soon, and long ones do not burden the controller.
            time.sleep(min(30, 1 + (time.monotonic() - started) / 20))
            if (states := self._states()) is None:
                continue
            for name, job in list(self.unfinished.items()):
                state = states.get(job.job_id)
                if state in GIVEN_UP:
                    yield self._finish(name, state)
                elif state in ("COMPLETED", None):  # Slurm forgets old jobs, and those cancelled while waiting
                    yield self._finish(name)

    def _states(self) -> dict[str, str] | None:
        command = ["squeue", "--me", "--noheader", "--array", "--states=all", "--format=%i %T", f"--name={self.name}"]
        queue = subprocess.run(command, capture_output=True, text=True, check=False)
        if queue.returncode:
            warn(queue.stderr.strip())
            return None
        return dict(line.split() for line in queue.stdout.splitlines())
