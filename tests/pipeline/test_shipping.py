"""What is recommended, exported and given the alias."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import pessimix
from pessimix.data.dataset import Dataset
from pessimix.model.predictions import Predictions
from pessimix.pipeline import predicting, recommending
from pessimix.predictors.stored import write_predictions

pytestmark = pytest.mark.pipeline

FALSE_ALARMS = "tiny.recommended.shifted.groups.source.chat.false_positive_rate.neutral"


def as_plain(row):
    return row < 60 and row % 5 > 0


@pytest.fixture
def finish(project, monkeypatch):
    """It gives each model these answers, runs the stages that read them, and returns the report."""
    monkeypatch.chdir(project.root)
    shutil.rmtree("mlruns")
    shutil.rmtree("predictions")
    Path("mlflow.db").unlink()
    pd.read_csv("data/shifted.csv").assign(source=["mail"] * 60 + ["chat"] * 30).to_csv("data/shifted.csv")
    project.set_card(ood={"shifted": {"file": "data/shifted.csv", "groups": ["source"]}})
    project.rerun("download_ood", "validate_ood")

    def finish(mos_errs, **params):
        def predict(task, tables, part):
            labels = Dataset.open("data/iid/tiny").labels
            for model, is_wrong in {"erm": as_plain, "mos": mos_errs, "ablation": mos_errs}.items():
                for name, table in tables.items():
                    gold = pd.Index(labels).get_indexer(table["label"])
                    said = [(label + is_wrong(row) * (1 + row % 2)) % 3 for row, label in enumerate(gold)]
                    logits = torch.tensor(np.eye(3)[said] * np.linspace(1, 2, len(gold))[:, None])
                    path = Path(f"predictions/tiny/{part}/{model}/seed-0/{name}.parquet")
                    write_predictions([Predictions.from_logits(logits)], path)

        for module in (predicting, recommending):
            monkeypatch.setattr(module, "predict", predict)
        project.set_params(**{"export": {"method": "auto", "rule": "auto"}} | params)
        project.rerun("recommend", "evaluate", "report", "publish")
        return Path("reports/report.md").read_text()

    return finish


def served(project):
    """The method of the alias's model, and of the newest version's."""
    client = project.mlflow
    runs = {int(version.version): client.get_run(version.run_id) for version in client.search_model_versions()}
    alias = client.get_registered_model("tiny").aliases.get("recommended")
    return alias and runs[int(alias)].data.params["method"], runs[max(runs)].data.params["method"]


def test_the_alias_follows_the_advice_and_stays_when_a_run_may_not_ship(finish, project, monkeypatch):
    def summary(status):
        with monkeypatch.context() as patch:  # DVC's tables take long, and test_dvc.py has them
            patch.setattr("subprocess.run", lambda *_, **__: type("Done", (), {"stdout": ""}))
            return project.program("stages/summary.py", "HEAD", status=status).text

    page = finish(as_plain, export={"method": "mos"})
    assert "**Ship the plain model.**" in page and "chosen holds the mixture of experts" in page
    assert served(project) == ("erm", "mos")
    assert "Do not ship" not in summary(0)

    page = finish(lambda row: row >= 60, ceilings={FALSE_ALARMS: 0.15})
    metrics = project.read("reports/metrics.json")["tiny"]
    assert metrics["recommended"]["shifted"]["accuracy"] > metrics["erm"]["mixture"]["shifted"]["accuracy"]
    assert page.split("## tiny")[1].strip().startswith("**Do not ship yet.**")
    assert "“chat”" in page and "above its ceiling of 0.15" in page
    assert all(words in summary(1) for words in ("clearly worse than the plain one", "| **missed** |"))
    assert served(project) == ("erm", "mos")

    assert "**Ship the mixture of experts" in finish(lambda row: False, ceilings={FALSE_ALARMS: 0.15})
    assert f"| {FALSE_ALARMS} | 0.15 | 0 | met |" in summary(0)
    assert served(project) == ("mos", "mos")

    assert "below its floor" in finish(as_plain, floors={"tiny.recommended.dev.accuracy": 0.9})
    assert "below its floor of 0.9" in summary(1)
    assert served(project) == ("mos", "erm")
    weights = (Path(f"models/tiny/{name}/model.safetensors").read_bytes() for name in ("chosen", "runs/erm/seed-0"))
    assert len(set(weights)) == 1

    project.set_params(floors={"tiny.erm.mixture.dev.acuracy": 0.1})
    assert "no such metric. The nearest are tiny.erm.mixture.dev.accuracy" in summary(2)


def test_a_baseline_is_trained_audited_exported_and_published(project):
    project.set_params(methods={"jtt": {"first_epochs": 1}}, export={"method": "jtt"})
    log = project.rerun()
    assert (log.trained, log.steps("predicting"), log.steps("auditing")) == (["jtt"], ["jtt"] * 2, ["jtt"])
    weights = (project.root / f"models/tiny/{name}/model.safetensors" for name in ("chosen", "runs/jtt/seed-0"))
    assert len({path.read_bytes() for path in weights}) == 1
    assert project.read("results/tiny/evaluation.json")["against_plain"]["exported"]["model"] == "jtt"
    roles = {run.info.run_name: run.data.tags["roles"] for run in project.mlflow_runs()}
    assert [name for name in roles if "chosen" in roles[name]] == ["chosen: s0 jtt"]


def test_the_exported_model_knows_her_columns_and_meets_her_threshold_with_frozen_layers_and_no_ood_set(project, run):
    rows = pd.read_csv(project.root / "data/train.csv")
    rows = rows.assign(queue=np.where(rows.pop("label") == "neutral", "yes", "no"))
    rows.to_csv(project.root / "data/train.csv", index=False)
    project.set_card(labels=["no", "yes"], train={"file": "data/train.csv", "columns": {"label": "queue"}}, ood={})
    threshold = {"positive": "yes", "min_recall": 0.7}
    project.set_params(
        encoder={"frozen_layers": 1}, sweep={"experts": [2], "alphas": [0]}, export={"threshold": threshold}
    )
    project.rerun()

    assert run("evaluate", project.root / "models/tiny/chosen", project.root / "data/train.csv").status == 0
    dev = Dataset.open(project.root / "data/iid/tiny").rows("dev")
    said = np.array([each["label"] for each in pessimix.load(project.root / "models/tiny/chosen").predict(dev)])
    recall = (said[dev["label"] == "yes"] == "yes").mean()
    assert 0.7 <= recall < 1
    shipped = project.read("results/tiny/evaluation.json")["against_plain"]["exported"]["shipped"]
    assert shipped["dev"]["recall"]["yes"] == pytest.approx(recall)
