"""For any cue and any predictor: subtract a model of the cues alone from its scores. This needs no training."""

import numpy as np

from pessimix.fixing.problem import Problem
from pessimix.model.discount import Calibration, Discount

NAME = "subtract"
HOW = "A model of the named cues alone is subtracted from the scores, by the budgeted rule. The weights are unchanged."


def full_discount(problem: Problem, dev_log_probs: np.ndarray) -> Discount:
    """At full strength, and with no budget: a real fix costs whatever accuracy the shortcut gave."""
    discounted = dev_log_probs - problem.cue_model.logits(problem.dev.texts)
    before, after = (np.mean(scores.argmax(-1) == problem.dev.gold) for scores in (dev_log_probs, discounted))
    return Discount(problem.cue_model, Calibration(1.0, 100.0, float(100 * (before - after)), len(problem.dev.gold)))
