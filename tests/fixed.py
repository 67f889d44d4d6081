"""A predictor whose answers a test has fixed beforehand."""

import numpy as np
import torch

from pessimix.model.predictions import Predictions
from pessimix.predictors.base import Predictor
from pessimix.predictors.mixture import scores_of


class FixedPredictor(Predictor):
    """From a plain classifier's (rows, labels) logits, or from a mixture's `Predictions`."""

    def __init__(self, output, labels=None):
        if not isinstance(output, Predictions):
            output = Predictions.from_logits(torch.tensor(np.array(output), dtype=torch.float64))
        self.scores = scores_of(output, np.zeros(len(output.expert_log_probs), bool))
        self.labels = list(labels or map(str, range(output.expert_log_probs.shape[-1])))

    def score(self, texts=None, advance=int):
        return self.scores
