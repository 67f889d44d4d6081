"""A predictor whose answers a test has fixed beforehand."""

import numpy as np
import torch

from pessimix.model.predictions import Predictions
from pessimix.predictors.base import Predictor
from pessimix.predictors.mixture import answers_by_rule


class FixedPredictor(Predictor):
    """From a plain classifier's (rows, labels) logits, or from a mixture's `Predictions`."""

    def __init__(self, output, labels=None):
        if not isinstance(output, Predictions):
            output = Predictions.from_logits(torch.tensor(np.array(output), dtype=torch.float64))
        truncated = np.zeros(len(output.expert_log_probs), bool)
        self.by_rule = answers_by_rule(*(part.numpy() for part in output), truncated, self.rule)
        self.labels = list(labels or map(str, range(output.expert_log_probs.shape[-1])))

    def answer(self, texts=None, advance=int):
        return self.by_rule[self.rule]

    def answer_by_rule(self, texts=None, advance=int):
        return self.by_rule
