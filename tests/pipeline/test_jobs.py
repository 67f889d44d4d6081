"""Waves of small shell commands. The Slurm tests start scripts/slurm.sh, where Slurm is installed."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pessimix.config.params import SlurmParams
from pessimix.errors import PessimixError
from pessimix.pipeline.jobs import Command, LocalJobs, SlurmJobs, local_workers


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.parametrize(
    ("count", "devices", "gpus", "expected"),
    [(None, 1, 0, [None]), (None, 1, 2, ["0", "1"]), (None, 2, 5, ["0,1", "2,3"]), (3, 1, 2, ["0", "1", "0"])],
)
def test_workers_share_out_the_gpus(count, devices, gpus, expected):
    assert [worker.get("CUDA_VISIBLE_DEVICES") for worker in local_workers(count, devices, gpus)] == expected


def test_workers_keep_to_the_gpus_that_the_user_allows(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "6,3")
    assert [worker["CUDA_VISIBLE_DEVICES"] for worker in local_workers(None, 1, 2)] == ["6", "3"]
    with pytest.raises(PessimixError, match="is 3, but PyTorch sees 2"):
        local_workers(None, 3, 2)


def test_workers_share_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    assert local_workers(2, 2, 0) == [{"OMP_NUM_THREADS": "2"}] * 2


def test_the_job_script_has_bare_flags_and_gives_srun_the_cores(tmp_path, monkeypatch):
    for name, body in {"sbatch": 'cp "$1" script.sh; echo Submitted batch job 7', "squeue": "", "srun": ""}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    options = {"cpus-per-task": 6, "exclusive": True, "contiguous": False}
    SlurmJobs(SlurmParams.model_construct(options=options), None).executor.submit(Command("true"))
    lines = Path("script.sh").read_text().splitlines()
    assert {"#SBATCH --cpus-per-task=6", "#SBATCH --exclusive"} <= set(lines)
    assert not any("--contiguous" in line for line in lines)
    assert "--cpus-per-task=6" in next(line for line in lines if line.startswith("srun")).split()


def test_a_local_worker_runs_one_job_at_a_time_and_a_killed_job_is_reported():
    hold = Command("sh -c 'mkdir gpu$CUDA_VISIBLE_DEVICES && sleep 1 && rmdir gpu$CUDA_VISIBLE_DEVICES'")
    commands = {"a": hold, "b": hold, "c": hold, "killed": Command("sh -c 'kill -9 $$'")}
    problems = {outcome.name: outcome.problem for outcome in LocalJobs(local_workers(None, 1, 2)).run(commands)}
    assert problems.pop("killed").endswith("was killed by signal 9")
    assert problems == dict.fromkeys("abc")


def test_an_interrupted_wave_stops_its_jobs():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # as `pessimix sweep` sees to
    commands = {
        "long": Command(
            """sh -c 'trap "touch stopped; exit" TERM; touch started; for i in $(seq 300); do sleep .1; done'"""
        ),
        "short": Command("sh -c 'until test -e started; do sleep .1; done'"),
    }
    with LocalJobs(local_workers(2, 1, 0)) as jobs:
        next(jobs.run(commands))
    jobs.unfinished["long"].wait()
    time.sleep(0.5)
    assert Path("stopped").exists()


def test_a_sweep_that_is_told_to_stop_interrupts_the_running_stage():
    subprocess.run(["git", "init", "--quiet"], check=True)
    Path(".dvc").mkdir()
    Path(".dvc/config").write_text("[core]\nanalytics = false\ncheck_update = false\n")
    Path("wait.py").write_text(
        "import os, time\ntry: print(os.environ['PESSIMIX_JOBS'], flush=True), time.sleep(60)\n"
        "except KeyboardInterrupt: open('interrupted', 'w'); raise"
    )
    Path("dvc.yaml").write_text("stages: {wait: {cmd: python wait.py}}")
    # As in the background of a script, where it starts with Ctrl-C ignored.
    command = ["sh", "-c", 'trap "" INT; exec "$0" -m pessimix sweep --slurm --workers 3', sys.executable]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sweep:
        assert "slurm:3\n" in iter(sweep.stdout.readline, "")
        sweep.terminate()
        assert sweep.wait(30) == 2
    assert Path("interrupted").exists()


@pytest.mark.pipeline
@pytest.mark.usefixtures("slurm")
def test_slurm_reports_jobs_that_were_cancelled_while_running_or_waiting():
    commands = {
        "good": Command("sh -c 'scancel ${SLURM_ARRAY_JOB_ID}_2'"),
        "running": Command("sh -c 'scancel ${SLURM_ARRAY_JOB_ID}_1; sleep 60'"),
        "waiting": Command("true"),
    }
    problems = {outcome.name: outcome.problem for outcome in SlurmJobs(SlurmParams(), at_once=1).run(commands)}
    assert problems["good"] is None
    assert problems["running"].endswith("was ended by Slurm as CANCELLED")
    assert "cancelled" in problems["waiting"].lower()


@pytest.mark.pipeline
@pytest.mark.usefixtures("slurm")
def test_slurm_refusing_the_options_is_explained():
    with pytest.raises(PessimixError, match=r"(?s)compute\.slurm.*partition"):
        list(SlurmJobs(SlurmParams(options={"partition": "none"}), None).run({"a": Command("true")}))
