"""The budgeted rule through every command, on a tiny model of the synthetic demo."""

import json
import shutil

import pandas as pd
import pytest
import tiny

import pessimix
from pessimix.cli import app
from pessimix.cues.words import words
from pessimix.data import demo

COLUMNS = ["premise", "hypothesis"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("budgeted")
    train = pd.DataFrame(demo.generate(2000, 0, True))
    train.to_csv(folder / "train.csv", index=False)
    pd.DataFrame(demo.generate(800, 1, True)).to_csv(folder / "iid.csv", index=False)
    pd.DataFrame(demo.generate(600, 2, False)).to_csv(folder / "ood.csv", index=False)
    tiny.save_encoder(folder / "encoder", sorted(set(words(" ".join(train["premise"] + train["hypothesis"])))))
    for method in ("mos", "risk"):  # one of each kind of head
        flags = f"--text premise --text hypothesis --label label --lr 0.005 --budget 15 --method {method}".split()
        paths = [folder / "train.csv", "--encoder", folder / "encoder", "--out", folder / method]
        app(["train", *map(str, paths), *flags, "--rule", "budgeted"], standalone_mode=False)
    return folder


@pytest.fixture(autouse=True)
def _at_home(home, monkeypatch):
    monkeypatch.chdir(home)


@pytest.fixture
def older(tmp_path):
    """A model as it is saved without the rule."""
    folder = shutil.copytree("mos", tmp_path / "older")
    (folder / "discount.json").unlink()
    manifest = json.loads((folder / "pessimix.json").read_text())
    (folder / "pessimix.json").write_text(json.dumps(manifest | {"rule": "mixture"}))
    return folder


@pytest.mark.parametrize("model", ["mos", "risk"])
def test_predict_evaluate_audit_and_python_agree(run, model, tmp_path):
    table = pd.read_csv("ood.csv")
    answers = list(map(json.loads, run("predict", model, "ood.csv").out.splitlines()))
    assert answers == pessimix.load(model).predict(table[COLUMNS].to_numpy(), rule="budgeted")
    assert all(sum(answer["scores"].values()) == pytest.approx(1) for answer in answers)
    accuracy = (table["label"] == [answer["label"] for answer in answers]).mean()
    rules = json.loads(run("evaluate", model, "ood.csv", "--json").out)["rules"]
    assert rules["budgeted"]["accuracy"] == accuracy != rules["mixture"]["accuracy"]

    assert run("audit", model, "--iid", "iid.csv", "--ood", "ood.csv", "--examples", 20, "--out", tmp_path).status == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["rule"], summary["ood"]["accuracy"]["budgeted"]) == ("budgeted", accuracy)
    assert summary["ood"]["accuracy"]["mixture"] == rules["mixture"]["accuracy"]


def test_the_rule_mends_the_planted_words_counter_examples():
    table, model = pd.read_csv("ood.csv"), pessimix.load("mos")
    for cue in demo.PLANTED_SHORTCUTS:
        rows = table[table["hypothesis"].str.contains(cue.word) & (table["label"] != cue.label)][COLUMNS].to_numpy()
        before, after = (sum(a["scores"][cue.label] for a in model.predict(rows, r)) for r in ("mixture", "budgeted"))
        assert after < 0.9 * before


def test_calibrate_gives_an_older_model_the_rule_that_train_would_have(run, older, home):
    flags = ["--budget", 15, "--rule", "budgeted", "--out", older, "--overwrite"]
    assert run("calibrate", older, "train.csv", *flags).status == 0
    for name in ("discount.json", "pessimix.json", "head.safetensors", "model.safetensors"):
        assert (older / name).read_bytes() == (home / "mos" / name).read_bytes()


def test_the_saved_cost_is_the_one_that_evaluate_finds_on_dev(run, tmp_path):
    run("calibrate", "mos", "train.csv", "--dev", "iid.csv", "--budget", 4, "--out", tmp_path / "m")
    rules = json.loads(run("evaluate", tmp_path / "m", "iid.csv", "--json").out)["rules"]
    cost = 100 * (rules["mixture"]["accuracy"] - rules["budgeted"]["accuracy"])
    assert pessimix.load(tmp_path / "m").discount.calibration.cost == pytest.approx(cost)
    assert 0 < cost < 4


def test_calibrate_refuses_to_set_the_rule_on_rows_that_may_have_been_trained_on(run, tmp_path):
    result = run("calibrate", "mos", "iid.csv", "--out", tmp_path / "m")
    assert (result.status, "--dev" in result.err, (tmp_path / "m").exists()) == (2, True, False)


def test_an_older_model_runs_under_the_other_rules_and_says_how_to_get_this_one(run, older, tmp_path):
    assert list(json.loads(run("evaluate", older, "ood.csv", "--json").out)["rules"]) == [
        "mixture",
        "uniform",
        "argmin",
    ]
    for arguments in (["predict", older, "ood.csv"], ["audit", older, "--iid", "iid.csv", "--out", tmp_path / "a"]):
        result = run(*arguments, "--rule", "budgeted")
        assert (result.status, result.out, "pessimix calibrate" in result.err) == (2, "", True)
