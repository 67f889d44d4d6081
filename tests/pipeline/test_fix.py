"""The card's cues and its diagnosis set lead to a fixed model, and its OOD sets have no say in it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from result_tables import task_tables
from typer.testing import CliRunner

from pessimix.cli import app
from pessimix.data import demo
from pessimix.data.dataset import Dataset
from pessimix.pipeline.choose_cues import choose_cues
from pessimix.pipeline.download import download
from pessimix.pipeline.estimate import estimate
from pessimix.pipeline.fix import fix
from pessimix.pipeline.fixes import is_fixed
from pessimix.pipeline.stamp import stamp, stamp_ood
from pessimix.pipeline.validate import validate
from pessimix.predictors.function import FunctionPredictor

pytestmark = pytest.mark.pipeline

PLANTED = {"clearly": "entailment", "actually": "neutral", "certainly": "contradiction"}
CUES = "models/tiny/choices/cues.json"
FIXED = "models/tiny/fixed/seed-0"


def edit_card(project, **keys):
    (project.root / "data/tasks/tiny.yaml").write_text(yaml.safe_dump(project.read("data/tasks/tiny.yaml") | keys))


def diagnosis(rows, seed=4):
    return {"demo": {"rows": rows, "seed": seed, "shortcuts": "break"}}


def test_with_no_cues_there_is_no_fixed_model(built):
    assert not list(built.root.glob("models/tiny/fixed/**/*.safetensors"))
    assert built.read("reports/metrics.json")["tiny"].keys() == {
        "chosen",
        "erm",
        "mos",
        "control",
        "shortcuts",
        "recommended",
    }
    assert "fixed" not in (built.root / "reports/report.md").read_text().lower()


def test_with_no_cues_the_stages_of_the_fix_load_no_heavy_library(project):
    calls = "choose_cues.choose_cues('tiny'); fix.fix('tiny', 0); mine_fixed.mine_fixed('tiny', 0)"
    program = f"""
import shutil, sys
from pessimix.pipeline import choose_cues, fix, mine_fixed, predict
for folder in ('{FIXED}', 'predictions', 'results', 'models/tiny/choices'):
    shutil.rmtree(folder)
{calls}; predict.predict('tiny', 'iid', 0, ['fixed'])
print(sys.modules.keys() & {{'torch', 'pandas', 'scipy'}})
"""
    assert project.run("python", "-c", program).text == "set()\n"


@pytest.mark.usefixtures("_one_thread")
def test_cues_lead_to_a_reported_and_tracked_model_that_no_ood_set_can_change(project, monkeypatch, capfd):
    edit_card(project, cues={"adverbs": list(PLANTED)}, diagnosis=diagnosis(60))
    project.set_params(fix={"remedy": "scramble"})
    log = project.run("dvc", "repro")
    assert log.trained == []
    assert not {stage for stage in log.stages if stage.startswith(("train", "encode", "calibrate"))}
    assert "tiny: up to 1 model(s) to fix" in log.text
    assert not [path for path in (project.root / ".resume").rglob("*") if path.is_file()]

    metrics, weights = project.read("reports/metrics.json")["tiny"], (project.root / FIXED / "model.safetensors")
    assert weights.read_bytes() != (project.root / "models/tiny/chosen/model.safetensors").read_bytes()
    assert metrics["fixed"]["mixture"].keys() == {"dev", "test", "shifted"}
    monkeypatch.chdir(project.root)
    typed = json.loads(CliRunner().invoke(app, ["evaluate", FIXED, "data/shifted.csv", "--json"]).stdout)
    auc = pytest.approx(typed["rules"]["mixture"]["auc"], abs=1e-4)
    (run,) = (run for run in project.mlflow_runs() if run.data.tags["roles"] == "fixed")
    assert metrics["fixed"]["mixture"]["shifted"]["auc"] == auc
    assert run.data.metrics["mixture.shifted.auc"] == auc
    assert (run.data.params["fix.remedy"], run.data.params["fix.cues"]) == ("scramble", "adverbs")
    assert [cue["name"] for cue in project.read("results/tiny/shortcuts_fixed/shifted/cues.json")] == ["adverbs"]
    first_screen = Path("reports/report.md").read_text().partition("###")[0]
    for words in (f"The fixed model is {FIXED}", "card names them: adverbs", "Fixed by scramble"):
        assert words in first_screen
    tables = task_tables("tiny").splitlines()
    for row, metric in (("| fixed |", "balanced_accuracy"), ("| shifted †, AUC |", "auc")):
        figure = f"{100 * typed['rules']['mixture'][metric]:.1f}"
        assert next(line for line in tables if line.startswith(row)).endswith(f"| {figure} ({figure}) |")
    capfd.readouterr()
    estimate()
    assert capfd.readouterr().err == "tiny: no training needed.\n"

    def models():
        return {path: path.read_bytes() for path in Path("models").rglob("*") if path.is_file()}

    before = models()
    pd.read_csv("data/shifted.csv").assign(label="neutral")[:50].to_csv("data/shifted.csv", index=False)
    for folder in ("data/raw/ood", "data/ood"):  # as DVC clears a stage's outputs, which are read-only
        shutil.rmtree(folder)
    stamp_ood()
    download("tiny", "ood")
    validate("tiny", "ood")
    # DVC's graph could be wrong, so choose and fix again with the new file in place.
    for folder in (FIXED, "results"):
        shutil.rmtree(folder)
    Path(CUES).unlink()
    choose_cues("tiny")
    fix("tiny", 0)
    assert models() == before


def test_the_diagnosis_adds_the_shortcuts_that_the_card_lacks_and_spares_a_fair_cue(project, monkeypatch):
    labels = sorted(demo.LABELS)

    def leans_on_four_words(pairs):
        scores = np.random.default_rng(0).random((len(pairs), 3))
        for row, (_, hypothesis) in enumerate(pairs):
            for word, label in (PLANTED | {"not": "contradiction"}).items():
                scores[row, labels.index(label)] += 5 * (word in hypothesis.split())
        return scores / scores.sum(1, keepdims=True)

    def choose():
        stamp(layout=2)
        download("tiny", "diagnosis")
        validate("tiny", "diagnosis")
        choose_cues("tiny")
        return project.read(CUES)

    monkeypatch.chdir(project.root)
    monkeypatch.setattr(
        "pessimix.pipeline.diagnosis.open_run", lambda *_: FunctionPredictor(leans_on_four_words, labels)
    )
    dataset = Dataset.open("data/iid/tiny")
    dev = pd.DataFrame(demo.generate(1500, seed=2, shortcuts_hold=True)).set_axis(dataset.table("dev").columns, axis=1)
    dev.to_parquet(dataset.folder / "dev.parquet")
    (dataset.folder / "test.parquet").unlink()  # it scores the fix, so it may convict no cue
    project.set_params(mining={"probe_rows": 0})

    edit_card(project, cues={"mine": ["clearly"]}, diagnosis=diagnosis(1500))
    chosen = choose()
    assert chosen == {
        "card": {"mine": ["clearly"]},
        "diagnosis": {word: {"trigger": [[], [word]]} for word in ("actually", "certainly")},
    }
    assert is_fixed("tiny")
    stamp(layout=1)  # the first dvc.yaml has no fix
    assert not is_fixed("tiny")

    project.set_params(fix={"remedy": "none"})
    assert choose() == {"card": {}, "diagnosis": {}}
