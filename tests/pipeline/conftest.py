"""One tiny project, made by `pessimix init` and reproduced once by DVC. Each test edits a copy of it.

DVC and a stage's imports cost more than the stage's work, so most tests run the stages' programs in this process.
"""

import io
import json
import os
import re
import runpy
import shutil
import socket
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
import yaml

from pessimix.config.params import Params, merged
from pessimix.data import demo

CARD = {
    "text": ["premise", "hypothesis"],
    "labels": sorted(demo.LABELS),  # as `pessimix.train` orders them
    "train": {"file": "data/train.csv"},
    "ood": {"shifted": {"file": "data/shifted.csv"}},
}
PARAMS = {
    "tasks": ["tiny"],
    "seeds": [0],
    "encoder": {"name": "encoder", "max_length": 32},
    "training": {"epochs": 1, "batch_size": 16, "learning_rate": 0.01},
    "sweep": {"experts": [2, 3], "alphas": [0, 1]},
    "methods": {},
    "mining": {"examples": 4, "probed": 3},
    "scoring": {"min_support": 5},
}
SLURM = Path(__file__).parents[2] / "scripts/slurm.sh"
ALWAYS_RUN = {"download@tiny", "download_ood@tiny", "publish"}


@dataclass
class Log:
    text: str

    @property
    def stages(self):
        """Those that DVC ran, less the ones that it always runs."""
        return {name.removesuffix("@tiny") for name in set(re.findall(r"Running stage '(.+)'", self.text)) - ALWAYS_RUN}

    def steps(self, verb):
        """The names of the models for which that work was done, less the first seed's number."""
        found = re.findall(rf"(?m)^tiny ?(.*): {verb}\b", self.text)
        return sorted(name.removesuffix(" seed=0") for name in found)

    @property
    def trained(self):
        return self.steps("training(?=$)")


@dataclass
class Project:
    root: Path
    first_log: Log | None = None

    def run(self, *command, status=0, **environment):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        # The last bits of a CPU's results depend on the number of threads.
        environment = os.environ | environment | {"PATH": path, "OMP_NUM_THREADS": "1"}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = subprocess.run(list(map(str, command)), cwd=self.root, env=environment, check=False, **output)
        assert process.returncode == status, process.stdout
        return Log(process.stdout)

    def program(self, *arguments, status=0):
        """Run a file of stages/ in this process."""
        log, ended = io.StringIO(), 0
        with chdir(self.root), patch.object(sys, "argv", list(arguments)), redirect_stderr(log), redirect_stdout(log):
            try:
                runpy.run_path(arguments[0])
            except SystemExit as stop:
                ended = stop.code
        assert (1 if isinstance(ended, str) else ended) == status, log.getvalue()
        return Log(log.getvalue())

    def rerun(self, *names, status=0):
        """Run these stages, or all, as DVC would if it found them out of date: with their outputs deleted first."""
        stages, logs = self.read("dvc.yaml")["stages"], []
        for name in names or stages:
            stage = json.loads(json.dumps(stages[name].get("do", stages[name])).replace("${item}", "tiny"))
            for out in (self.root / out for out in stage.get("outs", ()) if isinstance(out, str)):
                shutil.rmtree(out) if out.is_dir() else out.unlink(missing_ok=True)
            logs.append(self.program(*stage["cmd"].split()[1:], status=status).text)
        return Log("".join(logs))

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message=Change")

    def set_params(self, **sections):
        (self.root / "params.yaml").write_text(yaml.safe_dump(merged(Params(**PARAMS).model_dump(), sections)))

    def set_card(self, **keys):
        (self.root / "data/tasks/tiny.yaml").write_text(yaml.safe_dump(CARD | keys))

    def stale(self):
        """Each stage that `dvc status` names, less those that always run, with what it says."""
        status = json.loads(self.run("dvc", "status", "--json").text)
        return {name.removesuffix("@tiny"): why for name, why in status.items() if name not in ALWAYS_RUN}

    def forget(self, *names):
        """Take these stages out of dvc.lock."""
        lock = self.read("dvc.lock")
        lock["stages"] = {name: entry for name, entry in lock["stages"].items() if name.partition("@")[0] not in names}
        (self.root / "dvc.lock").write_text(yaml.safe_dump(lock))

    def lose(self, run):
        """Delete a run, and the copy that a stage would reuse."""
        shutil.rmtree(home := self.root / ".resume" / self.read(f"{run}/run.json")["fingerprint"])
        shutil.rmtree(self.root / run)
        return home

    def read(self, name):
        text = (self.root / name).read_text()
        return json.loads(text) if name.endswith(".json") else yaml.safe_load(text)

    def files(self, folder):
        paths = (path for path in (self.root / folder).rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}

    @property
    def mlflow(self):
        from mlflow import MlflowClient

        return MlflowClient(f"sqlite:///{self.root / 'mlflow.db'}")

    def mlflow_runs(self):
        return self.mlflow.search_runs([self.mlflow.get_experiment_by_name("tiny").experiment_id])


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    import tiny

    project = Project(tmp_path_factory.mktemp("project"))
    project.run("pessimix", "init", ".")
    train = pd.DataFrame(demo.generate(400, seed=1, shortcuts_hold=True))
    train.to_csv(project.root / "data/train.csv", index=False)
    pd.DataFrame(demo.generate(90, seed=2, shortcuts_hold=False)).to_csv(project.root / "data/shifted.csv", index=False)
    words = re.findall(r"\w+", " ".join([*train.premise, *train.hypothesis]).lower())
    tiny.save_encoder(project.root / "encoder", sorted(set(words)), dropout=0.1)
    project.set_card()
    project.set_params()
    project.first_log = project.run("dvc", "repro")
    project.commit()
    return project


@pytest.fixture
def project(built, tmp_path, monkeypatch):
    import torch

    for variable in ("GITHUB_STEP_SUMMARY", "GITHUB_EVENT_NAME"):
        monkeypatch.delenv(variable, raising=False)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as `Project.run` has
    yield Project(shutil.copytree(built.root, tmp_path / "project"))
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def slurm(tmp_path_factory):
    if not shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip("needs Slurm")
    folder = tmp_path_factory.mktemp("slurm")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PORT", port)
        patch.setenv("SLURM_CONF", subprocess.check_output([SLURM, "start", folder], text=True).strip())
        yield
        subprocess.run([SLURM, "stop", folder], check=True)
