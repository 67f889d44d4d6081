"""Trainings that are killed, spread over devices or run as jobs end as plain ones do."""

import shutil
import signal
import socket

import pytest

from pessimix.pipeline.steps import JOBS

pytestmark = pytest.mark.pipeline

ERM = "models/tiny/runs/erm/seed-0"

# Dies with a finished checkpoint on disk, and the next one half written.
KILLED_IN_A_CHECKPOINT = """
import os, runpy, signal, torch
from pessimix.training import checkpoints, loop

loop.STEPS_BETWEEN_POINTS = 5
checkpoints.Checkpoints.__init__.__defaults__ = (0,)
real_save = torch.save

def save(state, file):
    real_save(state, file)
    if state["progress"][0] == 10:
        file.truncate(file.tell() // 2)
        os.kill(os.getpid(), signal.SIGKILL)

torch.save = save
runpy.run_path("stages/train.py")
"""


def test_a_training_killed_in_a_checkpoint_resumes_even_with_mlflow_unreachable(project, built):
    with socket.create_server(("127.0.0.1", 0)) as server:
        closed = f"http://127.0.0.1:{server.getsockname()[1]}"
    project.lose(ERM)
    log = project.run(
        "python", "-c", KILLED_IN_A_CHECKPOINT, "tiny", status=-signal.SIGKILL, MLFLOW_TRACKING_URI=closed
    )
    assert "MLflow" in log.text
    assert sorted(path.name for path in project.root.glob(".resume/**/erm.*")) == ["erm.partial", "erm.pt"]

    assert project.rerun("download", "train").trained == ["erm"]
    assert project.read(f"{ERM}/run.json")["history"][0]["step"] == 5  # only the killed process made a point there
    for name in ("model.safetensors", "head.safetensors"):
        assert (project.root / ERM / name).read_bytes() == (built.root / ERM / name).read_bytes()
    assert not list(project.root.glob(".resume/**/erm.*"))


def test_two_devices_train_one_model_together(project, built, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    project.set_params(compute={"devices": 2})
    only_erm = 'task.run("erm"): pipeline.Recipe("erm", 0)'
    program = f'from pessimix import pipeline\ntask = pipeline.Task.open("tiny")\npipeline.train(task, {{{only_erm}}})'
    (project.root / "stages/erm.py").write_text(program)
    project.program("stages/erm.py")
    alone, together = built.read(f"{ERM}/run.json"), project.read(f"{ERM}/run.json")
    assert (together["params"]["devices"], together["steps"]) == (2, alone["steps"])
    # Two processes draw other dropout than one does.
    assert 0 < abs(together["dev"]["main_loss"] - alone["dev"]["main_loss"]) < 0.1


def test_a_failed_job_is_reported_and_a_sweep_then_does_what_is_missing_and_leaves_the_same_lock(
    project, built, monkeypatch
):
    shutil.rmtree(project.root / ".dvc/cache/runs")
    project.forget("train")
    home = project.lose(ERM)
    project.rerun("train")  # which leaves the encoded rows, so that they need no job
    project.lose(ERM).mkdir()
    (obstacle := home / "checkpoints").touch()

    with monkeypatch.context() as patch:
        patch.setenv(JOBS, "local:2")
        *_, count, failure = project.rerun("train", status=2).text.splitlines()
    assert "1 of 1 job(s) did not finish" in count
    assert failure.startswith("tiny erm seed=0: training: job") and "Not a directory" in failure

    obstacle.unlink()
    assert "[1/1] tiny erm seed=0: training: done" in project.run("pessimix", "sweep", "--workers", "2").text
    assert project.read("dvc.lock") == built.read("dvc.lock")


@pytest.mark.usefixtures("slurm")
def test_a_job_on_slurm_gives_the_same_results(project, built, monkeypatch):
    monkeypatch.setenv(JOBS, "slurm:")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    shutil.rmtree(project.root / ".resume")
    assert "[1/1] tiny mos: auditing: done" in project.rerun("audit").text
    assert project.files("results") == built.files("results")
