import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fixed import FixedPredictor

from pessimix import PessimixError
from pessimix.cues.kinds import Feature
from pessimix.cues.lexicon import Lexicon, common_lexicon
from pessimix.cues.texts import Texts
from pessimix.data import demo
from pessimix.data.dataset import segments
from pessimix.model.discount import Calibration, ClassCost, Discount, ShallowModel
from pessimix.model.manifest import Manifest
from pessimix.model.model_card import model_card
from pessimix.predictors.budgeted import Budgeted, under_rule
from pessimix.training.calibration import Calibrator, strength_within
from pessimix.training.shallow import fit_shallow

FIXTURES = Path(__file__).parents[1] / "fixtures"
FULL_OVERLAP = Feature("full_overlap", "", "overlap", low=1)


def demo_table(rows, seed, shortcuts_hold=True):
    return pd.DataFrame(demo.generate(rows, seed, shortcuts_hold)).set_axis(["text_a", "text_b", "label"], axis=1)


def test_a_cue_counts_once_in_its_own_segment_in_any_case():
    cues = Lexicon([["cat"], ["cat", "not"]], [FULL_OVERLAP])
    held = cues.held_by(Texts([["A CAT, a cat", "not a dog", ""], ["not", "Not", "cats"]]))
    assert held.toarray().tolist() == [[1, 0, 1, 0], [0, 0, 1, 1], [0, 0, 0, 0]]


def test_rare_words_are_no_cues_and_the_commonest_are_kept():
    texts = ["a b c", "a b d d d", "a c", "a b"]
    assert common_lexicon(Texts([texts]), min_rows=2, max_words=9).words == [["a", "b", "c"]]
    assert common_lexicon(Texts([texts]), min_rows=2, max_words=2).words == [["a", "b"]]


def test_the_rule_divides_by_a_power_of_the_shallow_models_odds():
    shallow = ShallowModel(Lexicon([["not"]], []), np.array([[0, math.log(16)]]), np.zeros(2))
    wrapped = FixedPredictor(np.log([[1, 3], [1, 3]]))
    scores = Budgeted(wrapped, Discount(shallow, Calibration(0.5, 1, 0, 1))).probabilities(Texts([["not so", "so"]]))
    np.testing.assert_allclose(scores, [[4 / 7, 3 / 7], [1 / 4, 3 / 4]], atol=1e-6)  # odds of 3, over √16
    with pytest.raises(PessimixError, match="pessimix calibrate"):
        under_rule(wrapped, "budgeted", None)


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
    shallow = fit_shallow(Texts(segments(train)), train["label"].map(demo.LABELS.index).to_numpy(), 3)
    for cue in demo.PLANTED_SHORTCUTS:
        with_it, without = shallow.logits(Texts([["", ""], [cue.word, "really"]]))
        assert demo.LABELS[(with_it - without).argmax()] == cue.label


def test_a_common_label_alone_is_not_discounted():
    texts, gold = ["the cat", "the dog"] * 500, (np.arange(1000) // 2 % 10 == 0).astype(int)
    shallow = fit_shallow(Texts([texts]), gold, 2)
    assert len(shallow.cues) == 0
    np.testing.assert_allclose(shallow.logits(Texts([texts])), 0, atol=1e-3)


def test_the_shallow_model_is_a_lasso_which_drops_the_words_that_say_nothing():
    generator = np.random.default_rng(0)
    gold, noise = np.arange(600) % 2, generator.integers(200, size=(600, 6))
    texts = [" ".join([("good", "bad")[label], *map(str, row)]) for label, row in zip(gold, noise, strict=True)]
    assert fit_shallow(Texts([texts]), gold, 2).cues.words == [["bad", "good"]]  # a ridge keeps all 202


def test_the_shallow_model_reads_only_so_many_words_unless_its_file_sets_no_limit(tmp_path):
    table = pd.DataFrame({"text_a": ["a good b yes", "a bad b no"] * 150, "label": ["x", "y"] * 150})
    logits = np.tile(9 * np.eye(2), (150, 1))
    Calibrator(table, table, ["x", "y"], 1, max_words=3).discount(FixedPredictor(logits)).write(tmp_path / "d.json")
    discount, rows = Discount.read(tmp_path / "d.json"), [["a b c", "a b c good", "a b good"]]
    assert set(discount.shallow.cues.words[0]) <= {"good", "bad"}
    without, past_the_limit, within_it = discount.on(rows).tolist()
    assert without == past_the_limit != within_it
    fields = json.loads((tmp_path / "d.json").read_text())
    del fields["max_words"]
    (tmp_path / "d.json").write_text(json.dumps(fields))
    assert Discount.read(tmp_path / "d.json").on(rows).tolist() == [without, within_it, within_it]


def imbalanced(rare_rows):
    """Synthetic rows, of which 1,600 are common. The model is sure of those, and of every fourth rare one."""
    labels = ["common"] * 1600 + ["rare"] * rare_rows
    table = pd.DataFrame({"text_a": ["a fine day"] * 1600 + ["a fraud case"] * rare_rows, "label": labels})
    return table, FixedPredictor(np.array([[20, 0]] * 1600 + [[0, 0.5 if row % 4 else 20] for row in range(rare_rows)]))


def test_a_class_that_pays_far_more_than_the_budget_is_named_in_a_warning_and_on_the_card(tmp_path, capsys):
    table, predictor = imbalanced(rare_rows=8)
    Calibrator(table, table, ["common", "rare"], 1).discount(predictor).write(tmp_path / "d.json")
    discount = Discount.read(tmp_path / "d.json")
    assert discount.calibration.cost == pytest.approx(100 * 6 / 1608)
    assert (discount.costly_classes, discount.unmeasured_classes) == ([ClassCost("rare", 8, 1, 0.25)], [])
    card = model_card(Manifest(["common", "rare"], ["text"], 128, {}), discount)
    for text in (capsys.readouterr().err, discount.describe(), card):
        assert 'the recall of "rare" falls from 100% to 25% on its 8 dev rows' in text


@pytest.mark.parametrize(
    ("rare_rows", "budget", "warned"), [(0, 1, True), (1, 1, True), (1, 0, False), (8, 0.15, False)]
)
def test_a_class_that_dev_cannot_measure_is_named_if_the_rule_may_cost_it(capsys, rare_rows, budget, warned):
    (train, _), (dev, predictor) = imbalanced(8), imbalanced(rare_rows)
    discount = Calibrator(train, dev, ["common", "rare"], budget).discount(predictor)
    assert discount.costly_classes == []
    assert ('too few rows of "rare"' in capsys.readouterr().err) == ('"rare"' in discount.describe()) == warned


def test_renumbering_the_labels_changes_no_discount():
    train, dev = demo_table(600, seed=0), demo_table(300, seed=1)
    logits = np.eye(3)[dev["label"].map(demo.LABELS.index).tolist()] * np.linspace(0.05, 3, 300)[:, None]
    forward = Calibrator(train, dev, demo.LABELS, 2).discount(FixedPredictor(logits))
    backward = Calibrator(train, dev, demo.LABELS[::-1], 2).discount(FixedPredictor(logits[:, ::-1]))
    assert 0 < forward.calibration.strength < 1
    np.testing.assert_allclose(forward.on(segments(dev)), backward.on(segments(dev))[:, ::-1], atol=1e-3, rtol=0)


@pytest.mark.parametrize("texts", [["a", "b", "c", "d"], ["a cat"] * 12 + ["a dog"] * 12], ids=["no cue", "cues"])
def test_few_rows_and_a_label_with_none_still_give_a_rule(texts, tmp_path, capsys):
    table = pd.DataFrame({"text_a": texts, "label": np.repeat(["x", "z"], len(texts) // 2)})
    logits = np.eye(3)[table["label"].map("xyz".index).tolist()] * 9
    Calibrator(table, table, list("xyz"), 1).discount(FixedPredictor(logits)).write(tmp_path / "d.json")
    budgeted = Budgeted(FixedPredictor(logits), Discount.read(tmp_path / "d.json"))
    assert budgeted.probabilities(Texts([texts])).argmax(-1).tolist() == logits.argmax(-1).tolist()
    assert "too few to measure" in capsys.readouterr().err


def test_a_discount_of_format_1_still_opens():
    discounts = Discount.read(FIXTURES / "discount-v1.json").on([["the cat", "a dog"], ["the cat", "not a cat"]])
    assert discounts.tolist() == [[0.75, -0.75], [-0.75, 0.75]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "Upgrade"),
        ({"weights": [[1, 2]]}, "damaged"),
        ({"words": 3}, "damaged"),
        ({"max_words": "9"}, "damaged"),
    ],
)
def test_a_newer_or_damaged_discount_is_refused(tmp_path, change, message):
    (tmp_path / "d.json").write_text(json.dumps(json.loads((FIXTURES / "discount-v1.json").read_text()) | change))
    with pytest.raises(PessimixError, match=message):
        Discount.read(tmp_path / "d.json")
