"""`pessimix sweep`."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from pessimix.errors import PessimixError


def sweep(
    workers: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Jobs at once. Default: one for each GPU, or as many as Slurm allows."),
    ] = None,
    slurm: Annotated[bool, Option("--slurm", help="Submit Slurm jobs, as compute.slurm in params.yaml says.")] = False,
) -> None:
    """Do what `dvc repro` does, with many trainings at once."""
    from pessimix.pipeline.steps import JOBS

    if not Path("dvc.yaml").exists():
        raise PessimixError("This folder has no dvc.yaml. Go to a project's root, or make one with `pessimix init`.")
    # The stages call `python`, which must be this one even where its environment is not activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    environment = os.environ | {"PATH": path, JOBS: f"{'slurm' if slurm else 'local'}:{workers or ''}"}
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's background job would pass on its ignoring it
    command = [sys.executable, "-m", "dvc", "repro"]
    with subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, process_group=0) as dvc:
        # DVC passes no signal on, and it is the running stage that cancels the jobs.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: os.killpg(dvc.pid, signal.SIGINT))
    if dvc.returncode:
        raise PessimixError("A stage failed or was stopped, as DVC says above. Finished work is kept.")
