"""The card's cues and its diagnosis set lead to a fixed model, and its OOD sets have no say in it."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from result_tables import Run, summary_rows, tables_by_seed

import pessimix
from pessimix import pipeline
from pessimix.data import demo

pytestmark = pytest.mark.pipeline

PLANTED = {"clearly": "entailment", "actually": "neutral", "certainly": "contradiction"}
FIXED = "models/tiny/fixed/seed-0"
AUTO = {"method": "auto", "rule": "auto"}


def diagnosis(rows):
    return {"demo": {"rows": rows, "seed": 4, "shortcuts": "break"}}


def fix_with(monkeypatch, failures):
    """The real fix, with this outcome, since the tiny model's own is a matter of chance."""

    def fix(*arguments, real=pessimix.fix, **options):
        try:
            model = real(*arguments, **options)
        except pessimix.FixFailed as failure:
            model = failure.model
        training = model.manifest.training | {"fix": model.manifest.training["fix"] | {"failures": failures}}
        model = replace(model, manifest=replace(model.manifest, training=training))
        if failures:
            raise pessimix.FixFailed(" ".join(failures), model)
        return model

    monkeypatch.setattr(pessimix, "fix", fix, raising=False)


def test_with_no_cues_there_is_no_fixed_model(built):
    assert not list(built.root.glob("models/tiny/fixed/**/*.safetensors"))
    assert "What gives the label away" in (built.root / "reports/report.md").read_text()
    keys = {"sweep", "erm", "mos", "control", "shortcuts", "recommended"}
    assert built.read("reports/metrics.json")["tiny"].keys() == keys
    assert "fixed" not in (built.root / "reports/report.md").read_text().lower()


def test_cues_lead_to_a_reported_and_tracked_model_that_no_ood_set_can_change(project, monkeypatch, run):
    fix_with(monkeypatch, [])
    project.set_card(cues={"adverbs": list(PLANTED)}, diagnosis=diagnosis(60))
    project.set_params(fix={"remedy": "scramble"}, export=AUTO)
    log = project.rerun()
    assert (log.trained, len(log.steps("fixing"))) == ([], 1)

    weights = [(project.root / name / "model.safetensors").read_bytes() for name in (FIXED, "models/tiny/chosen")]
    assert weights[0] == weights[1] != (project.root / "models/tiny/runs/mos/seed-0/model.safetensors").read_bytes()
    typed = json.loads(run("evaluate", project.root / FIXED, project.root / "data/shifted.csv", "--json").out)
    auc = pytest.approx(typed["rules"]["mixture"]["auc"], abs=1e-4)
    assert project.read("reports/metrics.json")["tiny"]["fixed"]["mixture"]["shifted"]["auc"] == auc
    (logged,) = (each for each in project.mlflow_runs() if each.data.tags["roles"].startswith("fixed"))
    assert logged.data.metrics["mixture.shifted.auc"] == auc
    assert (logged.data.params["fix.remedy"], logged.data.params["fix.cues"]) == ("scramble", "adverbs")
    assert logged.data.tags["rebuilt"] == "false"  # so its times are those of the fix
    assert logged.data.metrics["curve/loss"] == project.read(f"{FIXED}/run.json")["history"][-1]["loss"]
    assert "adverbs" in [cue["name"] for cue in project.read("results/tiny/audits/fixed/shifted/cues.json")]
    first_screen = (project.root / "reports/report.md").read_text().partition("###")[0]
    assert "What was removed" in first_screen and "adverbs" in first_screen
    assert logged.info.run_name == "chosen: s0 fixed mos" and "What it gains" in logged.data.tags["mlflow.note.content"]
    assert logged.data.tags["data.dev.sha256"] != logged.data.tags["data.test.sha256"]
    with chdir(project.root):
        finished = Run(pipeline.Task.open("tiny"))
        (measure, _, fixed_mean, _), tables = summary_rows(finished)[0], tables_by_seed(finished).splitlines()
    balanced, auc = (f"{100 * typed['rules']['mixture'][metric]:.1f}" for metric in ("balanced_accuracy", "auc"))
    assert (measure, fixed_mean) == ("balanced accuracy on shifted †", balanced)
    assert next(line for line in tables if line.startswith("| AUC on shifted † |")).endswith(f"| {auc} |")

    # DVC's graph could be wrong, so make every model again with the OOD set gone.
    before = project.files("models")
    for folder in (".resume", "data/raw/ood", "data/ood", "predictions", "results"):
        shutil.rmtree(project.root / folder)
    (project.root / "data/shifted.csv").unlink()
    assert len(project.rerun("sweep", "train", "fix", "recommend").trained) == 4
    assert project.files("models") == before


def test_a_card_s_column_is_fixed_though_an_ood_set_lacks_it(project, monkeypatch):
    fix_with(monkeypatch, [])
    parts = {
        name: {"demo": {"rows": 600, "seed": seed}, "take": dict(zip(PLANTED.values(), counts, strict=True))}
        for seed, (name, counts) in enumerate({"mail": (130, 50, 20), "chat": (20, 50, 130)}.items(), start=5)
    }
    project.set_card(train={"merge": parts}, cues={"origin": {"column": "source"}})
    project.set_params(sweep={"experts": [2], "alphas": [0]}, fix={"strength": 0.5}, export=AUTO)
    project.rerun(*(name for name in project.read("dvc.yaml")["stages"] if name != "publish"))
    record = project.read("models/tiny/chosen/pessimix.json")["training"]["fix"]
    assert (record["remedy"], record["strength"], record["cues"][0]["name"]) == ("offset", 0.5, "origin")
    assert "| hypothesis alone | part |" in (project.root / "reports/report.md").read_text()


def test_a_failed_fix_leaves_the_report_and_is_never_shipped(project, monkeypatch):
    fix_with(monkeypatch, ["It gives one label to every row."])
    project.set_card(cues={"adverbs": list(PLANTED)})
    project.set_params(fix={"remedy": "subtract"}, export={"method": "fixed"})
    assert "the alias recommended was not moved" in project.rerun().text
    assert "fix" not in project.read("models/tiny/chosen/pessimix.json")["training"]
    assert project.read("results/tiny/evaluation.json")["recommendation"]["model"] != "fixed"
    first_screen = (project.root / "reports/report.md").read_text().partition("###")[0]
    assert "Do not ship" in first_screen and "one label to every row" in first_screen
    assert "The fix of tiny failed" in project.program("stages/summary.py", "HEAD", status=1).text


def test_the_diagnosis_adds_the_shortcuts_that_the_card_lacks_and_spares_a_fair_cue(project, monkeypatch):
    labels, text = sorted(demo.LABELS), ["premise", "hypothesis"]

    def leans_on_four_words(pairs):
        scores = np.random.default_rng(0).random((len(pairs), 3))
        for row, (_, hypothesis) in enumerate(pairs):
            for word, label in (PLANTED | {"not": "contradiction"}).items():
                scores[row, labels.index(label)] += 5 * (word in hypothesis.split())
        return scores / scores.sum(1, keepdims=True)

    def audit(_, cache, real=pessimix.audit, **options):
        return real(leans_on_four_words, labels=labels, text=text, **options)

    monkeypatch.setattr(pessimix, "audit", audit, raising=False)
    pd.DataFrame(demo.generate(3000, seed=2, shortcuts_hold=True)).to_csv(project.root / "data/dev.csv", index=False)
    project.set_card(dev={"file": "data/dev.csv"}, cues={"mine": ["clearly"]}, diagnosis=diagnosis(1500))
    project.set_params(mining={"probe_rows": 0})
    project.rerun("download", "validate")
    (project.root / "data/iid/tiny/test.parquet").unlink()  # it scores the fix, so it may convict no cue
    with chdir(project.root):
        task = pipeline.Task.open("tiny")
        confirmed = pipeline.diagnose(task, task.run("mos"))
    assert confirmed == {word: {"all": [word], "in": "hypothesis"} for word in ("actually", "certainly")}

    project.set_params(fix={"remedy": "none"})
    project.rerun("fix")
    assert project.read("models/tiny/fixed/cues.json") == {"named": {}, "confirmed": {}}
