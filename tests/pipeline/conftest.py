"""One tiny project, made by `pessimix init` and reproduced once. Each test edits a copy of it."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import yaml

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
ALWAYS_RUN = {"stamp", "stamp_ood", "estimate", "publish"}


@dataclass
class Log:
    text: str

    @property
    def stages(self):
        """Those that DVC ran, less the ones that it always runs."""
        return set(re.findall(r"Running stage '(.+)'", self.text)) - ALWAYS_RUN

    @property
    def trained(self):
        return sorted(re.findall(r"(?m)^tiny (.+) seed=0: training$", self.text))


@dataclass
class Project:
    root: Path
    first_log: Log | None = None

    def run(self, *command, status=0, **environment):
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        # The last bits of a CPU's results depend on the number of threads.
        environment = os.environ | environment | {"PATH": path, "OMP_NUM_THREADS": "1"}
        environment.pop("PYTEST_CURRENT_TEST", None)  # so that one test's stages can use the libraries of the last's
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = subprocess.run(list(map(str, command)), cwd=self.root, env=environment, check=False, **output)
        assert process.returncode == status, process.stdout
        return Log(process.stdout)

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message=Change")

    def set_params(self, **sections):
        (self.root / "params.yaml").write_text(yaml.safe_dump(PARAMS | sections))

    def stale(self):
        """Each stage that `dvc status` names, less those that always run, with what it says."""
        return {
            name: why
            for name, why in json.loads(self.run("dvc", "status", "--json").text).items()
            if name not in ALWAYS_RUN
        }

    def make_ci(self, *variables, **environment):
        (self.root / ".venv").symlink_to(sys.prefix)
        return self.run("make", "--old-file=.venv/installed", "ci", *variables, **environment)

    def forget(self, is_forgotten):
        """Take the stages whose name and entry pass this test out of dvc.lock."""
        lock = self.read("dvc.lock")
        lock["stages"] = {name: entry for name, entry in lock["stages"].items() if not is_forgotten(name, entry)}
        (self.root / "dvc.lock").write_text(yaml.safe_dump(lock))

    def edit_first_row(self, name):
        table = pd.read_csv(self.root / name)
        table.loc[0, "premise"] = "The cook knew that the cup in the barn was very old."
        table.to_csv(self.root / name, index=False)

    def read(self, name):
        text = (self.root / name).read_text()
        return json.loads(text) if name.endswith(".json") else yaml.safe_load(text)

    def mlflow_runs(self):
        from mlflow import MlflowClient

        client = MlflowClient(f"sqlite:///{self.root / 'mlflow.db'}")
        return client.search_runs([client.get_experiment_by_name("tiny").experiment_id])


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
    (project.root / "data/tasks/tiny.yaml").write_text(yaml.safe_dump(CARD))
    project.set_params()
    project.first_log = project.run("dvc", "repro")
    project.commit()
    return project


@pytest.fixture
def _one_thread():
    """As `Project.run` has, for a test that compares its own results with the pipeline's."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def project(built, tmp_path):
    return Project(shutil.copytree(built.root, tmp_path / "project"))
