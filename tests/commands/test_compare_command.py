"""`pessimix compare`, on a tiny model and a copy whose labels are swapped."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import tiny
from transformers import AutoModelForSequenceClassification

import pessimix
from pessimix.model.manifest import Manifest


@pytest.fixture(scope="module")
def models(tmp_path_factory, encoder_folder, reviews):
    good, bad = (tmp_path_factory.mktemp("compare") / name for name in ("good", "bad"))
    settings = {"encoder": encoder_folder, "lr": 0.005, "epochs": 6, "batch_size": 16, "method": "erm"}
    pessimix.train(pd.read_csv(reviews), text="review", label="stars", **settings).save_pretrained(good)
    shutil.copytree(good, bad)
    manifest = Manifest.read(bad)
    fix = {"cues": [{"name": "pet", "label": "low", "any_of": ["dog"], "segment": 0}]}
    replace(manifest, labels=manifest.labels[::-1], training=manifest.training | {"fix": fix}).write(bad)
    return good, bad


def test_only_a_regression_under_the_gate_exits_1(run, models, reviews, tmp_path):
    (good, bad), gate = models, "--fail-on-regression"
    assert run("compare", bad, good, reviews, gate, "--out", tmp_path).status == 0
    assert run("compare", good, bad, reviews, "--out", tmp_path).status == 0
    failed = run("compare", good, bad, reviews, gate, "--out", tmp_path)
    assert failed.status == 1 and failed.out.startswith("Do not ship yet")
    written = json.loads((tmp_path / "compare.json").read_text())
    assert (written["before"], written["after"], written["verdict"]) == ("good", "bad", "regression")
    assert [(cue["name"], cue["label"]) for cue in written["sets"][0]["cues"]] == [("pet", "low")]


def test_a_group_column_may_be_missing_from_some_files_but_not_all(run, models, reviews, tmp_path):
    pd.read_csv(reviews).assign(shop="north").to_csv(tmp_path / "shops.csv")
    pd.read_csv(reviews).assign(year="007").to_csv(tmp_path / "years.csv")
    files, flags = [tmp_path / "shops.csv", tmp_path / "years.csv"], ["--group", "shop", "--group", "year"]
    assert run("compare", *models, *files, *flags, "--out", tmp_path / "out").status == 0
    sets = json.loads((tmp_path / "out" / "compare.json").read_text())["sets"]
    groups = [{each["value"] for each in found["slices"] if each["kind"] == "group"} for found in sets]
    assert groups == [{"north"}, {"007"}]
    refused = run("compare", *models, files[0], *flags, "--out", tmp_path / "out")
    assert refused.status == 2 and '"year"' in refused.err and "--group" in refused.err


def test_someone_elses_page_is_kept(run, models, reviews, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert run("compare", *models, reviews, "--out", tmp_path).status == 0
    assert (tmp_path / "report.kept-1.html").read_text() == "mine"


def test_multi_label_classifiers_are_gated_on_a_file_of_lists(run, reviews, tmp_path):
    config = tiny.config(problem_type="multi_label_classification", id2label={0: "spam", 1: "threat"})
    model = AutoModelForSequenceClassification.from_config(config)
    for name, threat in (("old", 9), ("new", -9)):
        model.classifier.bias.data[:] = model.classifier.bias.new_tensor([-9, threat])
        for part in (model, tiny.tokenizer()):
            part.save_pretrained(tmp_path / name)
    rows = pd.read_csv(reviews)
    rows["tags"] = [["threat"] if stars == "low" else ["spam"] for stars in rows["stars"]]
    rows.to_json(file := tmp_path / "rows.jsonl", orient="records", lines=True)
    flags = ["--text", "review", "--label", "tags", "--fail-on-regression", "--out", tmp_path / "out"]
    failed = run("compare", tmp_path / "old", tmp_path / "new", file, *flags)
    assert failed.status == 1 and "For the label “threat”, it has stopped" in failed.out[:120]
