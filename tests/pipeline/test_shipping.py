"""What is recommended, exported and given the alias, when the models' answers are set by hand."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

from pessimix.data.dataset import Dataset
from pessimix.errors import PessimixError
from pessimix.model.predictions import Predictions
from pessimix.pipeline.download import download
from pessimix.pipeline.evaluate import evaluate
from pessimix.pipeline.export import export
from pessimix.pipeline.publish import publish
from pessimix.pipeline.recommend import recommend
from pessimix.pipeline.report import report
from pessimix.pipeline.stamp import stamp, stamp_ood
from pessimix.pipeline.summary import check_run
from pessimix.pipeline.validate import validate
from pessimix.predictors.stored import write_predictions

pytestmark = pytest.mark.pipeline

AUTO = {"method": "auto", "rule": "auto"}
FALSE_ALARMS = "tiny.recommended.shifted.groups.source.chat.false_positive_rate.neutral"


@pytest.fixture
def finish(project, monkeypatch):
    """It gives each model these answers, runs the stages after `predict`, and returns the report."""
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")  # MLflow sets it, and this undoes that
    monkeypatch.setattr("pessimix.tracking.store.DATABASE", project.root / "mlflow.db")  # MLflow caches by address
    for variable in ("GITHUB_STEP_SUMMARY", "GITHUB_EVENT_NAME"):
        monkeypatch.delenv(variable, raising=False)
    for name in ("data/raw/ood", "data/ood", "models/tiny/discounts", "predictions", "mlruns", "reports"):
        shutil.rmtree(name)
    for name in ("mlflow.db", "models/tiny/choices/recommendation.json", "results/tiny/evaluation.json"):
        Path(name).unlink()
    pd.read_csv("data/shifted.csv").assign(source=["mail"] * 60 + ["chat"] * 30).to_csv("data/shifted.csv")
    card = project.read("data/tasks/tiny.yaml")
    card["ood"]["shifted"]["groups"] = ["source"]
    Path("data/tasks/tiny.yaml").write_text(yaml.safe_dump(card))
    stamp_ood()
    download("tiny", "ood")
    validate("tiny", "ood")

    def finish(mos_errs, **params):
        errs = {"erm": lambda row: row < 60 and row % 5 > 0, "mos": mos_errs, "ablation": mos_errs}
        for kind, name in (("iid", "dev"), ("iid", "test"), ("ood", "shifted")):
            dataset = Dataset.open(f"data/{kind}/tiny")
            gold = pd.Index(dataset.labels).get_indexer(dataset.table(name)["label"])
            for model, is_wrong in errs.items():
                said = [(label + is_wrong(row) * (1 + row % 2)) % 3 for row, label in enumerate(gold)]
                logits = torch.tensor(np.eye(3)[said] * np.linspace(1, 2, len(gold))[:, None])
                path = Path(f"predictions/{kind}/tiny/{model}/seed-0/{name}.parquet")
                write_predictions([Predictions.from_logits(logits)], path)
        project.set_params(**{"export": AUTO} | params)
        stamp(layout=2)
        recommend("tiny")
        evaluate("tiny")
        export("tiny", 0)
        report()
        publish()
        return Path("reports/report.md").read_text()

    return finish


def served():
    """The method of the alias's model, and of the newest version's."""
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    runs = {int(version.version): client.get_run(version.run_id) for version in client.search_model_versions()}
    alias = client.get_registered_model("tiny").aliases.get("recommended")
    return alias and runs[int(alias)].data.params["method"], runs[max(runs)].data.params["method"]


def test_the_alias_follows_the_advice_and_stays_when_a_run_may_not_ship(finish, project, monkeypatch):
    def as_plain(row):
        return row < 60 and row % 5 > 0

    def never(row):
        return False

    page = finish(as_plain, export={"method": "mos"})
    assert "**Ship the plain model.**" in page and "chosen holds the mixture of experts" in page
    assert served() == ("erm", "mos")
    check_run()

    page = finish(lambda row: row >= 60)
    metrics = project.read("reports/metrics.json")["tiny"]
    assert metrics["recommended"]["shifted"]["accuracy"] > metrics["erm"]["mixture"]["shifted"]["accuracy"]
    assert page.split("## tiny")[1].strip().startswith("**Do not ship yet.**")
    assert "source is “chat”, accuracy goes from 100% to 0%" in page
    with pytest.raises(SystemExit, match="clearly worse than the plain one"):
        check_run()
    assert served() == ("erm", "mos")

    page = finish(lambda row: row >= 60, tolerance=99.9, ceilings={FALSE_ALARMS: 0.15}, floors={"tiny.wrong": 0})
    assert "above its ceiling of 0.15" in page
    with pytest.raises(PessimixError, match="no such metric"):
        check_run()

    with monkeypatch.context() as patch:
        patch.setenv("DVC_EXP_BASELINE_REV", "0" * 40)
        assert "**Ship the mixture of experts" in finish(never, ceilings={FALSE_ALARMS: 0.15})
    check_run()
    assert served() == ("erm", "mos")
    publish()
    assert served() == ("mos", "mos")

    assert "below its floor" in finish(as_plain, floors={"tiny.recommended.dev.accuracy": 0.9})
    assert served() == ("mos", "erm")
    weights = (Path(f"models/tiny/{name}/model.safetensors").read_bytes() for name in ("chosen", "runs/erm/seed-0"))
    assert len(set(weights)) == 1
