from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from fixed import FixedPredictor
from sklearn import metrics

from pessimix.data.label_map import LabelMap, match_labels
from pessimix.evaluation.diagnostics import diagnose
from pessimix.evaluation.gold_set import GoldSet
from pessimix.evaluation.metrics import Meter, over_seeds
from pessimix.model.predictions import Predictions
from pessimix.model.rules import RULES, log_scores
from pessimix.predictors.base import Answers
from pessimix.predictors.stored import read_predictions, write_predictions

ABC = LabelMap("abc", "abc", {name: name for name in "abc"})
HANS = LabelMap("enc", ["yes", "no"], {"e": "yes", "n": "no", "c": "no"})


def measure(label_map, scores, gold):
    return vars(Meter(label_map).add(Answers.of_scores(scores), gold).metrics())


def noisy_scores(rows=500, seed=0):
    generator = np.random.default_rng(seed)
    gold = generator.choice(3, rows, p=[0.6, 0.3, 0.1])
    return torch.tensor(np.eye(3)[gold] + generator.normal(size=(rows, 3))).log_softmax(-1).numpy(), gold


def test_metrics_equal_scikit_learns():
    scores, gold = noisy_scores()
    found, predicted = measure(ABC, scores, gold), scores.argmax(-1)
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(gold, predicted))
    assert found["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(gold, predicted))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(gold, predicted, average="macro"))
    assert list(found["recall"].values()) == pytest.approx(metrics.recall_score(gold, predicted, average=None))
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(gold, np.exp(scores), multi_class="ovr"))


@pytest.mark.parametrize(("kept_scores", "tolerance"), [(1500, 0), (600, 1e-4)], ids=["exact", "binned"])
def test_chunks_give_the_whole_sets_metrics(monkeypatch, kept_scores, tolerance):
    (scores, gold), meter = noisy_scores(), Meter(ABC)
    whole = measure(ABC, scores, gold)
    monkeypatch.setattr("pessimix.evaluation.metrics.MAX_KEPT_SCORES", kept_scores)
    for rows in np.array_split(np.arange(500), 7):
        meter.add(Answers.of_scores(scores[rows]), gold[rows])
    found = vars(meter.metrics())
    assert found.pop("auc") == pytest.approx(whole.pop("auc"), abs=tolerance)
    assert found == whole


def test_auc_ranks_rows_whose_probabilities_all_round_to_one_and_pools_merged_labels():
    sure = np.array([[0, -50, -50], [0, -45, -90], [0, -60, -40], [0, -41, -41]], float)
    assert measure(HANS, sure, np.array([0, 0, 1, 1]))["auc"] == 1


@pytest.mark.parametrize(
    ("given", "found", "expected"),
    [
        ({0: 1, 1: 2, 2: 3}, "12", "123"),  # the table has no 3, and still nothing merges
        ({"1": "x", "2": "x"}, "0x", "0xx"),
        ({"1": "x", "2": "x"}, "012", "012"),  # the same map, on a table with the model's own labels
    ],
)
def test_a_map_has_one_meaning(given, found, expected):
    assert "".join(match_labels("012", given, pd.Series(list(found)), "the table").names.values()) == expected


def test_merged_labels_are_mapped_after_the_argmax():
    assert measure(HANS, np.log([[0.4, 0.3, 0.3], [0.3, 0.3, 0.4]]), np.array([0, 1]))["accuracy"] == 1


def test_a_label_that_the_set_lacks_is_always_an_error():
    symmetric = LabelMap("srn", "sr", {"s": "s", "r": "r"})
    found = measure(symmetric, np.log([[0.3, 0.1, 0.6], [0.1, 0.8, 0.1]]), np.array([0, 1]))
    assert (found["accuracy"], found["recall"]) == (0.5, {"s": 0, "r": 1})


def test_groups_are_split_by_label():
    gold = GoldSet(HANS, np.array([0, 1, 1, 1]), pd.DataFrame({"heuristic": ["x", "x", "x", "y"]}))
    scores = np.log(np.eye(3)[[0, 0, 1, 2]] * 0.7 + 0.1)
    assert gold.measure(scores)["groups"] == {"heuristic": {"x": {"yes": 1, "no": 0.5}, "y": {"no": 1}}}


def test_the_spread_is_the_sample_deviation():
    assert over_seeds([{"a": 1}, {"a": 2}, {"a": 3}]) == {"a": {"mean": 2, "std": 1, "seeds": [1, 2, 3]}}
    assert over_seeds([0.5])["std"] is None


def test_diagnostics_on_a_case_worked_by_hand():
    router = torch.tensor([[0.9, 0.1], [0.9, 0.1], [0.3, 0.7], [0.3, 0.7]])
    first_label = torch.tensor([[0.6, 0.1], [0.8, 0.8], [0.2, 0.2], [0.2, 0.2]])
    predictions = Predictions(torch.stack([first_label, 1 - first_label], -1).log(), router.log())
    expected = {"sharpness": 0.8, "experts_in_use": 2, "disagreement": 0.25, "changed_by_argmin": 0.25}
    assert diagnose(FixedPredictor(predictions).by_rule, np.array([0, 0, 1, 1])) == pytest.approx(
        expected | {"label_sorting": 1}
    )
    assert diagnose(FixedPredictor(predictions).by_rule, np.array([0, 1, 0, 1]))["label_sorting"] == pytest.approx(0)


def test_accuracy_counts_the_models_own_answers_and_auc_its_scores():
    gold, scores = np.array([0, 0, 1, 1]), np.log([[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.6, 0.4]])
    two = LabelMap(["a", "b"], ["a", "b"], {"a": "a", "b": "b"})
    by_threshold = Meter(two).add(Answers(np.array([0, 1, 1, 1]), scores, np.zeros(4, bool)), gold).metrics()
    by_labels = Meter(two).add(Answers.of_labels(np.array([0, 1, 1, 1])), gold).metrics()
    assert (by_threshold.accuracy, by_threshold.auc, by_labels.accuracy, by_labels.auc) == (0.75, 1, 0.75, None)


@pytest.mark.parametrize("rule", RULES)
def test_answers_follow_the_rules_that_gradients_and_exports_use(rule):
    torch.manual_seed(0)
    predictions = Predictions(torch.randn(9, 4, 3).log_softmax(-1), torch.randn(9, 4).log_softmax(-1))
    found = FixedPredictor(predictions).by_rule[rule].log_probs
    np.testing.assert_allclose(found, log_scores(predictions, rule), atol=1e-6)


def test_predictions_come_back_as_written(tmp_path):
    whole = Predictions(torch.randn(7, 4, 3), torch.randn(7, 4))
    write_predictions(
        (Predictions(*(part[rows] for part in whole)) for rows in (slice(5), slice(5, 7))), tmp_path / "p"
    )
    assert all(map(np.array_equal, read_predictions(tmp_path / "p"), whole))


def test_predictions_of_format_1_still_open():
    experts, router = read_predictions(Path(__file__).parents[1] / "fixtures/predictions-v1.parquet")
    assert np.array_equal(experts, -np.arange(12).reshape(2, 2, 3))
    assert np.array_equal(router, -np.arange(4).reshape(2, 2))


def test_a_slice_has_the_rates_of_its_own_rows():
    gold, said = np.array([0, 0, 1, 1, 1, 2]), np.array([0, 1, 1, 0, 0, 0])
    measured = GoldSet(ABC, gold, pd.DataFrame({"side": list("llllrr")}), cue_rows={"word": np.array([1, 2]), "no": []})
    found = measured.rates_by_slice(np.eye(3)[said])
    assert found["false_positive_rate"] == {"a": 3 / 4, "b": 1 / 3, "c": 0}
    rates = {"accuracy": 0.5, "recall": {"a": 0, "b": 1}, "false_positive_rate": {"a": 0, "b": 1, "c": 0}}
    assert found["cues"] == {"word": rates}
    assert found["groups"]["side"]["r"]["false_positive_rate"]["a"] == 1
