"""A sweep on a pipeline of shell commands: its waves, and its guards against other commands in the project."""

import subprocess
from pathlib import Path

import pytest
import yaml
from filelock import FileLock

from pessimix.errors import PessimixError
from pessimix.pipeline.jobs import Jobs, Outcome
from pessimix.pipeline.sweep import sweep


class JobsInTurn(Jobs):
    def run(self, commands):
        for name, command in commands.items():
            yield Outcome(name, "failed" if command() else None, Path("no-log"))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")


def test_a_job_is_not_recorded_if_the_stamps_changed_while_it_ran():
    subprocess.run(["git", "init", "--quiet"], check=True)
    Path(".dvc").mkdir()
    Path(".dvc/config").write_text("[core]\nanalytics = false\ncheck_update = false\n")
    stages = {
        "stamp": {"cmd": "mkdir stamps && echo 1 > stamps/epochs", "outs": [{"stamps": {"cache": False}}]},
        "train_a": {"cmd": ["echo $(cat stamps/epochs) > a", "echo done >> a"], "deps": ["stamps"], "outs": ["a"]},
        "train_b": {"cmd": "touch b && echo 2 > stamps/epochs", "deps": ["stamps"], "outs": ["b"]},
    }
    Path("dvc.yaml").write_text(yaml.safe_dump({"stages": stages}))
    with pytest.raises(PessimixError, match="changed the stamps while jobs ran"):
        sweep(JobsInTurn())
    assert Path("a").read_text() == "1\ndone\n"
    assert set(yaml.safe_load(Path("dvc.lock").read_text())["stages"]) == {"stamp", "train_a"}


def test_a_second_sweep_is_refused():
    with FileLock(".sweep/lock"), pytest.raises(PessimixError, match="Another `pessimix sweep` is running"):
        sweep(JobsInTurn())
