"""Trainings that are killed, spread over devices or run as jobs end as plain ones do."""

import shutil
import signal
import socket

import pytest

pytestmark = pytest.mark.pipeline

ERM = "models/tiny/runs/erm/seed-0"

# Dies with a finished checkpoint on disk, and the next one half written.
KILLED_IN_A_CHECKPOINT = """
import os, signal, torch
from pessimix.pipeline.train import train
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
train("tiny", "erm", 0)
"""


def test_a_training_killed_in_a_checkpoint_resumes_even_with_mlflow_unreachable(project, built):
    with socket.create_server(("127.0.0.1", 0)) as server:
        closed = f"http://127.0.0.1:{server.getsockname()[1]}"
    shutil.rmtree(project.root / ERM)
    project.run("python", "-c", KILLED_IN_A_CHECKPOINT, status=-signal.SIGKILL, MLFLOW_TRACKING_URI=closed)
    assert sorted(path.name for path in project.root.glob(".resume/**/erm.*")) == ["erm.partial", "erm.pt"]

    log = project.run("python", "stages/train.py", "tiny", "erm", "0", MLFLOW_TRACKING_URI=closed)
    assert "MLflow failed" in log.text
    assert project.read(f"{ERM}/run.json")["history"][0]["step"] == 5  # only the killed process made a point there
    for name in ("model.safetensors", "head.safetensors"):
        assert (project.root / ERM / name).read_bytes() == (built.root / ERM / name).read_bytes()
    assert not list(project.root.glob(".resume/**/erm.*"))


def test_the_number_of_devices_retrains_but_the_device_floors_and_another_tasks_overrides_do_not(project):
    project.set_params(
        compute={"device": "cpu", "slurm": {"minutes": 30}},
        floors={"tiny.erm.mixture.dev.accuracy": 0.5},
        overrides={"demo": {"training": {"epochs": 9}}},
        penalty={"s": 8},  # the default, spelled out
    )
    assert project.run("dvc", "repro", "report").stages == {"report"}
    alone = project.read(f"{ERM}/run.json")
    project.set_params(compute={"devices": 2})
    log = project.run("dvc", "repro", "train_erm", CUDA_VISIBLE_DEVICES="")
    together = project.read(f"{ERM}/run.json")
    assert log.trained == ["erm"]
    assert (together["params"]["devices"], together["steps"]) == (2, alone["steps"])
    # Two processes draw other dropout than one does.
    assert 0 < abs(together["dev"]["main_loss"] - alone["dev"]["main_loss"]) < 0.1


def test_a_sweep_reports_a_failed_job_then_does_what_is_missing_and_leaves_the_same_lock(project, built):
    project.forget(lambda name, _: name.startswith(("train_", "predict@")))
    for entry in list(project.root.glob(".dvc/cache/runs/*/*/*")):
        if "stages/train.py" in entry.read_text():  # so the predictions can still be restored
            entry.unlink()
    # The other runs stay on disk unrecorded, as if their jobs had outlived a sweep.
    shutil.rmtree(project.root / ERM)
    obstacle = project.root / ".resume" / ERM
    obstacle.touch()

    log = project.run("pessimix", "sweep", "--workers", "2", status=2)
    assert "tiny: 1 training(s) needed" in log.text
    assert "1 of 3 job(s) did not finish" in log.text
    assert "train_erm@tiny-0: job" in log.text.splitlines()[-1]
    assert "Not a directory" in log.text.splitlines()[-1]

    obstacle.unlink()
    log = project.run("pessimix", "sweep", "--workers", "2")
    assert "train_experts" not in log.text
    assert "predict@" not in log.text
    assert project.read("dvc.lock") == built.read("dvc.lock")
    jobs = "".join(path.read_text() for path in project.root.glob(".sweep/*/*.out"))
    assert (jobs.count(": already trained"), jobs.count(": training")) == (6, 2)
