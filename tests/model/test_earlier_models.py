"""Models that earlier releases saved open, and give the scores that those releases gave."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pessimix
from pessimix import PessimixError

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
FIXTURES = Path(__file__).parents[1] / "fixtures"
ANSWERS = pd.read_csv(FIXTURES / "de52304/answers.csv", keep_default_na=False).groupby(["model", "rule"])
ROWS = ANSWERS.get_group(("budgeted", "mixture"))[["post", "reply"]]
RULES = ["mixture", "uniform", "argmin"]


@pytest.fixture
def folder_of(tmp_path):
    def folder_of(name):
        for part in ("budgeted", name):
            shutil.copytree(FIXTURES / "de52304" / part, tmp_path / name, dirs_exist_ok=True)
        return tmp_path / name

    return folder_of


def as_saved_and_saved_again(folder):
    pessimix.load(folder).save_pretrained(again := folder.with_name("again"))
    return pessimix.load(folder), pessimix.load(again)


def assert_as_it_was(answers, name, rule):
    expected = ANSWERS.get_group((name, rule))
    assert [answer["label"] for answer in answers] == expected["label"].tolist()
    assert [answer["scores"]["rude"] for answer in answers] == pytest.approx(expected["rude"].tolist(), abs=1e-5)


def log_odds(name, rule):
    probabilities = ANSWERS.get_group((name, rule))["rude"].to_numpy()
    return np.log(probabilities / (1 - probabilities))


@pytest.mark.parametrize("name", ["model-v1", "trained-v1"])  # d53fa49 saved them, the second with `budgeted`
def test_the_first_release(tmp_path, name):
    expected = json.loads((FIXTURES / f"{name}-answers.json").read_text())
    for model in as_saved_and_saved_again(shutil.copytree(FIXTURES / name, tmp_path / name)):
        for rule, answers in expected["rules"].items():
            close = [answer | {"scores": pytest.approx(answer["scores"], abs=1e-4)} for answer in answers]
            assert model.predict(expected["rows"], rule) == close


@pytest.mark.parametrize("name", ["budgeted", "budgeted-threshold"])
def test_the_rule_budgeted_stays_beside_the_others(folder_of, name):
    for model in as_saved_and_saved_again(folder_of(name)):
        assert_as_it_was(model.predict(ROWS), name, "budgeted")
        for rule in (*RULES, "budgeted"):
            assert_as_it_was(model.predict(ROWS, rule), name, rule)


@pytest.mark.parametrize("name", ["subtract", "subtract-threshold"])
def test_a_subtraction_gives_the_same_default_scores_and_now_holds_under_every_rule(folder_of, name):
    taken = log_odds(name, "mixture") - log_odds(name, "budgeted")
    for model in as_saved_and_saved_again(folder_of(name)):
        for rule in (None, "mixture", "budgeted"):
            assert_as_it_was(model.predict(ROWS, rule), name, "budgeted")
        for rule in RULES:
            found = np.diff(np.log(model.predict_proba(ROWS, rule)))[:, 0]
            assert found == pytest.approx(log_odds(name, rule) - taken, abs=2e-3)


@pytest.mark.parametrize("name", ["budgeted-threshold", "subtract-threshold"])
def test_the_commands_answer_as_the_model_did(run, folder_of, tmp_path, name):
    folder, expected = folder_of(name), ANSWERS.get_group((name, "budgeted"))
    expected.to_csv(rows := tmp_path / "rows.csv")
    printed = run("predict", folder, rows, "--rule", "budgeted").out.splitlines()
    assert_as_it_was(list(map(json.loads, printed)), name, "budgeted")
    rules = json.loads(run("evaluate", folder, rows, "--json").out)["rules"]
    assert rules[pessimix.load(folder).manifest.rule]["accuracy"] == 1


@pytest.mark.parametrize("name", ["budgeted", "subtract"])
def test_a_new_threshold_leaves_the_scores(folder_of, name):
    expected = ANSWERS.get_group((name, "budgeted"))
    model = pessimix.threshold(folder_of(name), expected, positive="rude", min_recall=1)
    assert_as_it_was(model.predict(ROWS), name, "budgeted")


def test_a_fix_of_a_model_with_the_rule_keeps_none_of_its_words(folder_of, tmp_path):
    words = np.random.default_rng(0).choice(["bad", "good", "cat", "very", "not", "film"], (300, 2, 4))
    rows = pd.DataFrame([list(map(" ".join, row)) for row in words], columns=["post", "reply"])
    rows["label"] = np.where((words[:, 0] == "bad").any(1), "rude", "fine")
    fixed = pessimix.fix(folder_of("budgeted"), rows, cues={"filler": ["very"]}, remedy="subtract")
    fixed.save_pretrained(tmp_path / "fixed")
    assert (pessimix.load(tmp_path / "fixed").manifest.rule, list(tmp_path.glob("fixed/discount*"))) == ("mixture", [])


def test_the_rule_is_refused_for_any_model_that_was_not_saved_with_it():
    with pytest.raises(PessimixError, match="Only a model that an earlier release saved"):
        pessimix.load(FIXTURES / "model-v1").predict([("a", "b")], rule="budgeted")
    with pytest.raises(PessimixError, match="Choose one of mixture, uniform, argmin"):
        pessimix.train(ROWS, text="post", label="reply", rule="budgeted")
