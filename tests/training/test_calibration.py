import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from pessimix import PessimixError
from pessimix.data import demo
from pessimix.model.discount import Calibration, Discount, ShallowModel
from pessimix.model.predictions import Predictions
from pessimix.model.rules import log_scores
from pessimix.text.cues import Cues, common_cues
from pessimix.text.features import Feature
from pessimix.text.words import segments_of
from pessimix.training.calibration import Calibrator, strength_within
from pessimix.training.shallow import fit_shallow

FIXTURES = Path(__file__).parents[1] / "fixtures"
FULL_OVERLAP = Feature("full_overlap", "", "overlap", low=1)


def demo_table(rows, seed, shortcuts_hold=True):
    return pd.DataFrame(demo.generate(rows, seed, shortcuts_hold)).set_axis(["text_a", "text_b", "label"], axis=1)


def test_a_cue_counts_once_in_its_own_segment_in_any_case():
    cues = Cues([["cat"], ["cat", "not"]], [FULL_OVERLAP])
    held = cues.held_by([["A CAT, a cat", "not a dog", ""], ["not", "Not", "cats"]])
    assert held.toarray().tolist() == [[1, 0, 1, 0], [0, 0, 1, 1], [0, 0, 0, 0]]


def test_rare_words_are_no_cues_and_the_commonest_are_kept():
    texts = ["a b c", "a b d d d", "a c", "a b"]
    assert common_cues([texts], min_rows=2, max_words=9).words == [["a", "b", "c"]]
    assert common_cues([texts], min_rows=2, max_words=2).words == [["a", "b"]]


def test_the_rule_divides_by_a_power_of_the_shallow_models_odds():
    shallow = ShallowModel(Cues([["not"]], []), np.array([[0, math.log(16)]]), np.zeros(2))
    discounts = Discount(shallow, Calibration(0.5, 1, 0, 1)).on([["not so", "so"]])
    predictions = Predictions.from_logits(torch.tensor([[1.0, 3.0], [1.0, 3.0]]).log())
    scores = log_scores(predictions, "budgeted", discounts).exp()
    np.testing.assert_allclose(scores, [[4 / 7, 3 / 7], [1 / 4, 3 / 4]], atol=1e-6)  # odds of 3, over √16
    with pytest.raises(PessimixError, match="pessimix calibrate"):
        log_scores(predictions, "budgeted")


@pytest.mark.parametrize(
    ("budget", "strength", "cost"), [(0, 0, 0), (1, 0.1, 0), (2, 0.3, 1), (3, 0.3, 1), (3.5, 1, 1)]
)
def test_the_strength_stops_where_the_cost_first_passes_the_budget(budget, strength, cost):
    # Of 100 rows, one is lost past a strength of 0.105 and one past 0.305. Another is won past 0.505.
    # With its standard error, the cost there is 1 + 0.99, 2 + 1.4 and 1 + 1.73 points.
    margins, pulls = np.array([0.105, 0.305, -0.505, *[1] * 97]), np.array([1, 1, -1, *[0] * 97])
    log_probs, shallow = (np.column_stack([values, np.zeros(100)]) for values in (margins, pulls))
    found = strength_within(budget, log_probs, shallow, np.zeros(100, int))
    assert (found.strength, found.cost, found.dev_rows) == (strength, cost, 100)


def test_the_shallow_model_finds_each_planted_word_without_being_told():
    train = demo_table(1500, seed=0)
    shallow = fit_shallow(segments_of(train), train["label"].map(demo.LABELS.index).to_numpy(), 3)
    for cue in demo.PLANTED_SHORTCUTS:
        with_it, without = shallow.logits([["", ""], [cue.word, "really"]])
        assert demo.LABELS[(with_it - without).argmax()] == cue.label


def test_a_common_label_alone_is_not_discounted():
    texts, gold = ["the cat", "the dog"] * 500, (np.arange(1000) // 2 % 10 == 0).astype(int)
    shallow = fit_shallow([texts], gold, 2)
    assert len(shallow.cues) == 0
    np.testing.assert_allclose(shallow.logits([texts]), 0, atol=1e-3)


def test_renumbering_the_labels_changes_no_discount():
    train, dev = demo_table(600, seed=0), demo_table(300, seed=1)
    logits = torch.eye(3)[dev["label"].map(demo.LABELS.index).tolist()] * torch.linspace(0.05, 3, 300)[:, None]
    forward = Calibrator(train, dev, demo.LABELS, 2).discount(Predictions.from_logits(logits))
    backward = Calibrator(train, dev, demo.LABELS[::-1], 2).discount(Predictions.from_logits(logits.flip(-1)))
    assert 0 < forward.calibration.strength < 1
    torch.testing.assert_close(forward.on(segments_of(dev)), backward.on(segments_of(dev)).flip(-1), atol=1e-3, rtol=0)


@pytest.mark.parametrize("texts", [["a", "b", "c", "d"], ["a cat"] * 12 + ["a dog"] * 12], ids=["no cue", "cues"])
def test_few_rows_and_a_label_with_none_still_give_a_rule(texts, tmp_path, capsys):
    table = pd.DataFrame({"text_a": texts, "label": np.repeat(["x", "z"], len(texts) // 2)})
    logits = torch.eye(3)[table["label"].map("xyz".index).tolist()] * 9
    Calibrator(table, table, list("xyz"), 1).discount(Predictions.from_logits(logits)).write(tmp_path / "d.json")
    discounts = Discount.read(tmp_path / "d.json").on([texts])
    assert log_scores(Predictions.from_logits(logits), "budgeted", discounts).argmax(-1).equal(logits.argmax(-1))
    assert "too few to measure" in capsys.readouterr().err


def test_a_discount_of_format_1_still_opens():
    discounts = Discount.read(FIXTURES / "discount-v1.json").on([["the cat", "a dog"], ["the cat", "not a cat"]])
    assert discounts.tolist() == [[0.75, -0.75], [-0.75, 0.75]]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "Upgrade"), ({"weights": [[1, 2]]}, "damaged"), ({"words": 3}, "damaged")],
)
def test_a_newer_or_damaged_discount_is_refused(tmp_path, change, message):
    (tmp_path / "d.json").write_text(json.dumps(json.loads((FIXTURES / "discount-v1.json").read_text()) | change))
    with pytest.raises(PessimixError, match=message):
        Discount.read(tmp_path / "d.json")
