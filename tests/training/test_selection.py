import numpy as np
import pytest
import torch

from pessimix.config.settings import PenaltySettings
from pessimix.model.predictions import Predictions
from pessimix.training.run import score_dev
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
    scores = score_dev(Predictions(experts, router), labels, PenaltySettings("paper"))
    assert scores.main_loss == pytest.approx(np.log(10))
    assert scores.aux_loss < 0.05  # in file order each group would use one expert, for a penalty of 1
