"""`pessimix sweep`."""

import os
import signal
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
    if not Path("dvc.yaml").exists():
        raise PessimixError("This folder has no dvc.yaml. Go to a project's root, or make one with `pessimix init`.")

    from pessimix.config.params import Params
    from pessimix.pipeline import sweep as pipeline
    from pessimix.pipeline.jobs import LocalJobs, SlurmJobs, local_workers
    from pessimix.pipeline.launch import count_gpus

    compute = Params.load().compute
    # The stages call `python`, which must be this one even where its environment is not activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cancels the jobs, as Ctrl-C does
    if slurm:
        pipeline.sweep(SlurmJobs(compute.slurm, workers))
    else:
        pipeline.sweep(LocalJobs(local_workers(workers, compute.devices, count_gpus(compute.device_settings))))
