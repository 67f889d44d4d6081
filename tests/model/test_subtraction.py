"""A subtraction is part of its model: under every rule, on disk, and under a threshold."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pessimix
from pessimix import PessimixError
from pessimix.config.cues import named_cues
from pessimix.cues.texts import Texts
from pessimix.model.cue_model import CueModel
from pessimix.model.manifest import Manifest
from pessimix.predictors.base import Answers, Predictor
from pessimix.predictors.subtracting import with_subtraction

ROWS = pd.DataFrame({"post": ["the cat", "a dog", "bad cat", "good"], "reply": ["is", "not", "bad", "film"]})
HOLDS_CAT = np.array([1, 0, 1, 0])
RULES = ["mixture", "uniform", "argmin"]


def cue_model(cue=("cat",), weight=2.0):
    """It adds `weight` to the second label's log odds where a row holds the cue, and takes a half everywhere."""
    cues = named_cues({"pet": cue if callable(cue) else list(cue)}, list(ROWS), Texts(ROWS.to_numpy().T.tolist()))
    return CueModel(list(cues.values()), np.array([[0, weight]]), np.array([0.5, 0]))


def subtracted(model, cues):
    return with_subtraction(model.predictor(), model.manifest, cues, dev=None)


def log_odds(model, rule=None):
    return np.diff(np.log(model.predict_proba(ROWS, rule)))[:, 0]


@pytest.fixture(scope="module")
def model():
    return pessimix.load(Path(__file__).parents[1] / "fixtures/de52304/budgeted")


def test_it_holds_under_every_rule_once_saved_and_under_a_threshold(model, tmp_path):
    subtracted(model, cue_model()).save_pretrained(tmp_path)
    dev = ROWS.assign(label=["fine", "rude", "rude", "fine"])
    eager = pessimix.threshold(tmp_path, dev, positive="rude", min_recall=1)
    for rule in RULES:
        for each in (pessimix.load(tmp_path), eager):
            assert log_odds(each, rule) == pytest.approx(log_odds(model, rule) - 2 * HOLDS_CAT + 0.5)
        assert pessimix.evaluate(eager, dev).rules[rule].recall["rude"] == 1


def test_it_is_saved_in_a_format_that_earlier_releases_refuse_and_with_no_discount(model, tmp_path):
    subtracted(model, cue_model()).save_pretrained(tmp_path)
    saved = json.loads((tmp_path / "pessimix.json").read_text())
    assert (saved["format_version"], saved["rule"], (tmp_path / "discount.json").exists()) == (3, "mixture", False)


def test_a_cue_past_what_the_model_reads_is_not_subtracted(model):
    rows = [("the " * 20 + "cat", "is"), ("cat" + " the" * 20, "is")]
    before, after = (np.log(each.predict_proba(rows, "mixture")) for each in (model, subtracted(model, cue_model())))
    assert np.diff(after - before)[:, 0] == pytest.approx([0.5, -1.5])


def test_a_later_one_replaces_it(model):
    twice = subtracted(subtracted(model, cue_model()), cue_model(weight=3))
    assert log_odds(twice) == pytest.approx(log_odds(model, "mixture") - 3 * HOLDS_CAT + 0.5)


def test_a_function_as_its_cue_answers_but_is_neither_saved_nor_cached(model, tmp_path):
    fixed = subtracted(model, cue_model(lambda post, reply: "cat" in post))
    assert log_odds(fixed) == pytest.approx(log_odds(subtracted(model, cue_model())))
    assert fixed.predictor().identity is None
    with pytest.raises(PessimixError, match="a cue that is a function"):
        fixed.save_pretrained(tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_it_changes_what_a_cache_knows_the_model_by(model):
    models = [replace(model, manifest=model.manifest.unadjusted(), discount=None)]
    models += [subtracted(model, cue_model(weight=weight)) for weight in (1, 2, 2)]
    assert len({each.predictor().identity for each in models}) == 3


@pytest.mark.parametrize(
    "damage", [{"weights": [[0, 1, 2]], "bias": [0, 0, 0]}, {"bias": [0, float("nan")]}, {"cues": [{}]}, {"cues": []}]
)
def test_a_damaged_one_is_refused(model, tmp_path, damage):
    fields = subtracted(model, cue_model()).manifest.to_json()
    (tmp_path / "pessimix.json").write_text(json.dumps(fields | {"subtraction": fields["subtraction"] | damage}))
    with pytest.raises(PessimixError, match=r"pessimix\.json is damaged"):
        Manifest.read(tmp_path)


class Eager(Predictor):
    """A text starts with its log odds, and the model answers rude from -2."""

    def __init__(self, has_scores=True):
        self.labels, self.has_scores = ["fine", "rude"], has_scores

    def answer(self, texts, advance=int):
        odds = np.array([float(text.split()[0]) for text in texts.segments[0]])
        chosen, probabilities = (odds > -2).astype(int), expit(np.column_stack([-odds, odds]))
        return Answers.of_probabilities(probabilities, chosen) if self.has_scores else Answers.of_labels(chosen)


def subtracted_from(predictor):
    dev = predictor.answer(Texts([["-3", "-2.1", "-1.9", "1"]]))
    return with_subtraction(predictor, Manifest(predictor.labels, ["text"], 0, {}), cue_model(), dev)


def test_someone_elses_model_keeps_its_own_threshold():
    answers = subtracted_from(Eager()).predict(["-2.6", "-2.4", "-0.6 cat", "-0.4 cat"])
    assert [answer["label"] for answer in answers] == ["fine", "rude", "fine", "rude"]
    assert [answer["scores"]["rude"] for answer in answers] == pytest.approx(expit([-2.1, -1.9] * 2))


def test_a_model_with_no_scores_has_nothing_to_subtract_from():
    with pytest.raises(PessimixError, match="gives only labels"):
        subtracted_from(Eager(has_scores=False))


def test_someone_elses_model_still_gets_a_tables_other_columns(monkeypatch):
    class ByColumn(Eager):
        def answer(self, texts, advance=int):
            return super().answer(Texts([list(map(str, texts.columns.get("odds", texts.segments[0])))]))

    monkeypatch.setattr("pessimix.predictors.model.ROWS_PER_CHUNK", 2)
    fixed, table = subtracted_from(ByColumn()), pd.DataFrame({"text": ["a", "cat", "a"], "odds": [-3, 1, 2]})
    assert fixed.predict_proba(table)[:, 1] == pytest.approx(expit([-2.5, -0.5, 2.5]))
    assert pessimix.evaluate(fixed, table.assign(label=["fine", "rude", "rude"])).rules["mixture"].accuracy == 1
