from dataclasses import asdict

import numpy as np
import pytest
import torch
from sklearn.metrics import accuracy_score, balanced_accuracy_score, log_loss

from pessimix.config.settings import PenaltySettings
from pessimix.model.predictions import Predictions
from pessimix.training.examples import Examples
from pessimix.training.scores import score_dev
from pessimix.training.selection import DevScores, choose, decided_by_penalty


def test_the_lowest_sum_of_losses_wins_whatever_the_accuracy():
    candidates = {5: DevScores(0.9, 0.50, 0.17), 10: DevScores(0.7, 0.48, 0.09), 15: DevScores(0.8, 0.53, 0.06)}
    assert choose(candidates) == 10
    assert not decided_by_penalty(candidates)


def test_a_win_on_the_penalty_alone_is_noticed():
    candidates = {5: DevScores(0.8, 0.50, 0.17), 15: DevScores(0.8, 0.51, 0.06)}
    assert choose(candidates) == 15
    assert decided_by_penalty(candidates)


def test_a_tie_goes_to_the_smaller_setting():
    assert choose({1: DevScores(0.8, 0.25, 0.5), 0.5: DevScores(0.8, 0.5, 0.25)}) == 0.5


def test_a_dev_set_sorted_by_label_is_shuffled_for_the_penalty():
    labels = np.repeat(np.arange(10), 32)
    router = (torch.eye(10)[labels] * 99).log_softmax(-1)
    experts = torch.full((320, 10, 10), 0.1).log()
    scores = score_dev(Predictions(experts, router), Examples(None, labels), penalty=PenaltySettings("paper"))
    assert scores.main_loss == pytest.approx(np.log(10))
    assert scores.aux_loss < 0.05  # in file order each group would use one expert, for a penalty of 1


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("weighted", [False, True])
def test_the_dev_scores_are_scikit_learns(weighted):
    generator = np.random.default_rng(0)
    labels, weights = generator.choice([0, 0, 0, 1, 3], 50), generator.random(50) if weighted else None
    probabilities = generator.dirichlet(np.ones(4), 50)
    predictions, dev = Predictions.from_logits(torch.tensor(probabilities).log()), Examples(None, labels, weights)
    answers = probabilities.argmax(-1)
    assert asdict(score_dev(predictions, dev)) == pytest.approx(
        {
            "accuracy": accuracy_score(labels, answers, sample_weight=weights),
            "balanced_accuracy": balanced_accuracy_score(labels, answers, sample_weight=weights),
            "main_loss": log_loss(labels, probabilities, sample_weight=weights, labels=range(4)),
            "aux_loss": 0,
        }
    )
    by_class = [
        log_loss(labels[own], probabilities[own], sample_weight=weights[own] if weighted else None, labels=range(4))
        for own in (labels == label for label in (0, 1, 3))
    ]
    assert score_dev(predictions, dev, balance_classes=True).main_loss == pytest.approx(np.mean(by_class))
