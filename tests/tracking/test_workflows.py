"""What actionlint cannot see in the workflows."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from pessimix.config.yaml_files import load_typed_yaml

ROOT = Path(__file__).parents[2]
WORKFLOWS = {path.stem: load_typed_yaml(path, "workflow") for path in ROOT.glob(".github/workflows/*.yml")}
JOB = WORKFLOWS["pipeline"]["jobs"]["repro"]
ON_GITHUBS_RUNNER = "runner.environment == 'github-hosted'"


def step(text):
    (found,) = [step for step in JOB["steps"] if text in step.get("run", step.get("uses"))]
    return found


@pytest.mark.parametrize("name", WORKFLOWS)
def test_every_job_has_a_time_limit_and_no_pull_request_is_left_waiting_for_it(name):
    assert all("timeout-minutes" in job for job in WORKFLOWS[name]["jobs"].values())
    assert WORKFLOWS[name]["on"]["pull_request"] is None


def test_on_githubs_runners_training_stops_in_time_and_the_cache_is_pruned_before_it_is_saved():
    steps = list(map(step, ("rm -rf", "cache/restore", "$LIMIT make ci", "dvc gc", "cache/save")))
    assert steps == sorted(steps, key=JOB["steps"].index)
    training, job = (int(re.findall(r"\d+", text)[-1]) for text in (steps[2]["env"]["LIMIT"], JOB["timeout-minutes"]))
    assert training + 15 <= job <= 360
    assert step("cache/save")["if"] == f"always() && {ON_GITHUBS_RUNNER}"
    # Not always(): after a failure, dvc.lock does not yet name all that is needed.
    assert step("dvc gc")["if"] == step("rm -rf")["if"] == ON_GITHUBS_RUNNER


def test_an_own_runner_keeps_its_caches_and_no_earlier_report(tmp_path):
    caches = [".dvc/cache/a", ".resume/a", ".venv/a"]
    for name in (*caches, ".dvc/tmp/a", "reports/report.html"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for command in ("git init --quiet", step("git clean")["run"]):
        subprocess.run(shlex.split(command), cwd=tmp_path, check=True)
    assert step("actions/checkout")["with"]["clean"] is False
    assert all((tmp_path / name).exists() for name in caches)
    assert not (tmp_path / "reports").exists() and not (tmp_path / ".dvc/tmp").exists()
