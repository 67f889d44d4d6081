"""A threshold meets its target on dev, is saved with the model, and decides every answer."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit
from sklearn.metrics import precision_score, recall_score

import pessimix
from pessimix.config.settings import ThresholdTarget
from pessimix.cues.kinds import AnyWord
from pessimix.evaluation.thresholds import fit_threshold
from pessimix.model.cue_model import CueModel
from pessimix.predictors.base import Answers

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
FIXTURES = Path(__file__).parents[1] / "fixtures"


def comments(count, seed):
    """The more often a row says "bad", the likelier it is to be rude."""
    generator = np.random.default_rng(seed)
    words = generator.choice(["bad", "good", "film", "cat", "the"], (count, 8))
    rude = generator.random(count) < expit(1.5 * (words == "bad").sum(1) - 3.5)
    return pd.DataFrame({"text": list(map(" ".join, words)), "label": np.where(rude, "rude", "fine")})


TRAIN, DEV = comments(300, 0), comments(200, 1)


@pytest.fixture(scope="module")
def model(encoder_folder):
    return pessimix.train(TRAIN, text="text", label="label", encoder=encoder_folder, lr=0.01, epochs=2, experts=2)


def answers(model, rule=None):
    return [answer["label"] for answer in model.predict(DEV, rule)]


def recall(model, rule=None):
    return recall_score(DEV["label"], answers(model, rule), pos_label="rude")


def fit(odds, gold, **target):
    log_probs = np.column_stack([log_expit(-np.array(odds)), log_expit(odds)])
    return fit_threshold(
        {"mixture": Answers.of_scores(log_probs)}, np.array(gold), "ab", ThresholdTarget("b", **target), "mixture"
    )


@pytest.mark.parametrize(
    ("target", "log_odds"),
    [
        ({"min_recall": 0.5}, 5.5),
        ({"min_recall": 0.51}, 3.5),
        ({"min_recall": 1}, 0.5),
        ({"min_precision": 0.75}, 3.5),
        ({"min_precision": 1}, 5.5),
        ({"max_false_positive_rate": 0.5}, 3.5),  # a lower one would add a false alarm, and no hit
        ({"max_false_positive_rate": 0.75}, 0.5),
    ],
)
def test_a_case_worked_by_hand(target, log_odds):
    found = fit([7, 6, 5, 4, 3, 2, 1, 0], [1, 1, 0, 1, 0, 0, 1, 0], **target)
    assert found.by_rule["mixture"] == pytest.approx(expit(log_odds))


def test_a_target_that_no_threshold_reaches_names_the_nearest():
    with pytest.raises(pessimix.PessimixError, match=r"precision of 90.0% for b .* nearest is 66.7%"):
        fit([3, 2, 1, 0], [0, 1, 1, 0], min_precision=0.9)


def test_every_rule_meets_the_target_and_the_scores_stay(model):
    eager = pessimix.threshold(model, DEV, positive="Rude", min_recall=0.95)
    assert recall(model) < 0.9
    for rule in ("mixture", "uniform", "argmin"):
        assert 0.95 <= recall(eager, rule) < 0.98
        np.testing.assert_allclose(eager.predict_proba(DEV, rule), model.predict_proba(DEV, rule), atol=1e-9)
    assert eager.manifest.threshold.dev["precision"] == precision_score(DEV["label"], answers(eager), pos_label="rude")
    assert pessimix.evaluate(eager, DEV).rules["mixture"].recall["rude"] == recall(eager)
    assert pessimix.compare(model, eager, DEV).only_threshold


def test_the_served_model_python_and_the_command_agree(run, model, tmp_path, monkeypatch):
    from pessimix.tracking.serving import Served

    monkeypatch.chdir(tmp_path)
    cat = CueModel([AnyWord(("cat",))], np.array([[0, 1.0]]), np.zeros(2))  # so that a subtraction is served too
    model = replace(model, manifest=replace(model.manifest, subtraction=cat))
    model.save_pretrained("model")
    DEV.to_csv("dev.csv")
    result = run(*["threshold", "model", "dev.csv", "--positive", "rude", "--min-recall", "0.95", "--out", "eager"])
    assert (result.status, "It answers rude from a probability of" in result.err) == (0, True)
    expected = np.where(
        model.predict_proba(DEV)[:, 1] >= pessimix.load("eager").manifest.threshold.by_rule["mixture"], "rude", "fine"
    ).tolist()
    assert answers(model) != expected == answers(pessimix.load("eager"))
    assert run(*["predict", "eager", "dev.csv", "--out", "answers.csv"]).status == 0
    assert pd.read_csv("answers.csv")["prediction"].tolist() == expected

    server = Served()
    server.load_context(SimpleNamespace(artifacts={"classifier": "eager"}))
    served = server.predict(None, DEV[["text"]])
    assert [answer["label"] for answer in served] == expected
    assert [answer["scores"]["rude"] for answer in served] == pytest.approx(model.predict_proba(DEV)[:, 1])


def test_overwriting_sets_aside_a_card_that_was_edited_and_no_other(run, model, tmp_path):
    model.save_pretrained(folder := tmp_path / "model")
    DEV.to_csv(tmp_path / "dev.csv")

    def overwrite():
        flags = ["--positive", "rude", "--min-recall", 0.9, "--out", folder, "--overwrite"]
        result = run("threshold", folder, tmp_path / "dev.csv", *flags)
        assert (result.status, "It answers rude from" in (folder / "README.md").read_text()) == (0, True)
        return "README.kept" in result.err, [path.read_text() for path in sorted(folder.glob("README.kept*"))]

    assert overwrite() == (False, [])
    edited = (folder / "README.md").read_text().replace("## Limits", "## Limits\n\nOnly for our forum.")
    (folder / "README.md").write_text(edited)
    assert overwrite() == (True, [edited])
    assert overwrite() == (False, [edited])


def test_a_changed_model_meets_the_same_target_anew(model):
    eager = pessimix.threshold(model, DEV, positive="rude", min_recall=0.95)
    changed = pessimix.fix(eager, TRAIN, dev=DEV, cues={"pet": ["cat"]}, remedy="scramble", epochs=1)
    assert changed.manifest.threshold.by_rule != eager.manifest.threshold.by_rule
    assert 0.95 <= recall(changed) < 0.98


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"positive": "rude"}, "exactly one of"),
        ({"positive": "rude", "min_recall": 0.9, "min_precision": 0.9}, "exactly one of"),
        ({"positive": "rude", "min_recall": 90}, "such as 0.9"),
        ({"positive": "toxic", "min_recall": 0.9}, "labels are fine and rude"),
        ({"positive": "rude", "min_recall": 0.9, "dev": DEV.assign(label="fine")}, "both labels"),
        ({"positive": "rude", "min_recall": 0.9, "dev": DEV.assign(label="other")}, "labels that the model lacks"),
        ({"positive": "neutral", "min_recall": 0.9, "model": FIXTURES / "trained-v1"}, "this one has 3"),
    ],
)
def test_a_mistake_is_named(model, given, message):
    with pytest.raises(pessimix.PessimixError, match=message):
        pessimix.threshold(**{"model": model, "dev": DEV} | given)


def test_only_a_model_with_a_threshold_is_of_format_2_and_that_still_opens(model, tmp_path):
    model.save_pretrained(tmp_path)
    assert json.loads((tmp_path / "pessimix.json").read_text())["format_version"] == 1
    shutil.copyfile(FIXTURES / "manifest-v2.json", tmp_path / "pessimix.json")
    assert answers(pessimix.load(tmp_path)) == np.where(model.predict_proba(DEV)[:, 1] > 0.2, "rude", "fine").tolist()
