"""A project that the first release wrote keeps its dvc.yaml, stage scripts and params, and still runs."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from pessimix.errors import PessimixError
from pessimix.pipeline.stamp import stamp

pytestmark = pytest.mark.pipeline

# metric-names.txt lists what that release wrote to metrics.json for the tiny project.
FIRST = Path(__file__).parents[1] / "fixtures/project-v1"


def test_it_runs_to_its_report_with_the_same_metrics(project, built):
    def runs_another_script(_, entry):
        script = re.search(r"stages/\w+\.py", entry["cmd"])[0]
        return not (FIRST / script).exists() or (FIRST / script).read_bytes() != (built.root / script).read_bytes()

    # A stage with the same script, command and inputs as today's has been run by `built`, and is skipped.
    project.forget(runs_another_script)
    for folder in ("stages", "stamps", "predictions", "results", "reports", ".dvc/cache/runs"):
        shutil.rmtree(project.root / folder)
    shutil.copytree(FIRST, project.root, dirs_exist_ok=True)

    # Its dvc.yaml has no fix, so only the audit reads these.
    with (project.root / "data/tasks/tiny.yaml").open("a") as card:
        card.write("cues: {rare: [zebra]}\ndiagnosis: {file: data/absent.csv}\n")

    log = project.run("dvc", "repro", "report")
    assert {"predict@tiny-iid", "mine@tiny", "score@tiny", "report"} <= log.stages
    metrics = project.read("reports/metrics.json")
    assert sorted(pd.json_normalize(metrics).columns) == (FIRST / "metric-names.txt").read_text().split()
    assert metrics["tiny"].items() <= built.read("reports/metrics.json")["tiny"].items()
    assert (project.root / "params.yaml").read_bytes() == (FIRST / "params.yaml").read_bytes()


def test_it_is_told_that_its_dvc_yaml_exports_only_mos(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.set_params(export={"method": "erm"})
    with pytest.raises(PessimixError, match="can only export mos"):
        stamp()
