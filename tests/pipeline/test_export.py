"""The exported model is the one that export.method names, and it knows the user's columns."""

import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from pessimix.cli import app
from pessimix.pipeline.export import export
from pessimix.pipeline.publish import publish
from pessimix.pipeline.stamp import stamp

pytestmark = pytest.mark.pipeline


def test_a_baseline_is_trained_audited_exported_and_published(project, built, monkeypatch):
    project.set_params(methods={"group-dro": None}, export={"method": "group-dro", "rule": "budgeted"})
    log = project.run("dvc", "repro", "report")
    assert log.trained == ["group-dro"]
    assert {stage for stage in log.stages if stage.startswith(("predict", "mine"))} == {
        "predict_method@tiny-group-dro-0-iid", "predict_method@tiny-group-dro-0-ood", "mine@tiny",
    }  # fmt: skip
    models = project.root / "models/tiny"
    for name, source in (
        ("model.safetensors", "runs/group-dro/seed-0/model.safetensors"),
        ("discount.json", "discounts/group-dro/seed-0.json"),
    ):
        assert (models / "chosen" / name).read_bytes() == (models / source).read_bytes()
    for stage in ("mine@tiny", "score@tiny"):
        assert project.read("dvc.lock")["stages"][stage]["outs"] != built.read("dvc.lock")["stages"][stage]["outs"]

    exported = project.read("results/tiny/evaluation.json")["against_plain"]["exported"]
    assert (exported["model"], exported["rule"]) == ("group-dro", "budgeted")

    monkeypatch.chdir(project.root)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")  # MLflow sets it, and this undoes that
    monkeypatch.setattr("pessimix.tracking.store.DATABASE", project.root / "mlflow.db")  # MLflow caches by address
    publish()
    roles = {run.info.run_name: run.data.tags["roles"] for run in project.mlflow_runs()}
    assert [name for name in roles if "chosen" in roles[name]] == ["group-dro seed=0"]


def test_evaluate_finds_the_label_column_that_the_card_names(project, monkeypatch):
    monkeypatch.chdir(project.root)
    pd.read_csv("data/train.csv").rename(columns={"label": "queue"}).to_csv("data/train.csv", index=False)
    card = project.read("data/tasks/tiny.yaml")
    card["train"]["columns"] = {"label": "queue"}
    (project.root / "data/tasks/tiny.yaml").write_text(yaml.safe_dump(card))
    stamp()
    export("tiny", 0)
    result = CliRunner().invoke(app, ["evaluate", "models/tiny/chosen", "data/train.csv"], catch_exceptions=False)
    assert result.exit_code == 0
    assert "accuracy" in result.stdout.lower()
