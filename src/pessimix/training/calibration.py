"""Setting the budgeted rule: a shallow model from train, and its strength from dev."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pessimix.cues.texts import Texts
from pessimix.data.dataset import segments
from pessimix.errors import warn
from pessimix.model.discount import Calibration, Discount
from pessimix.predictors.base import Predictor
from pessimix.training.shallow import fit_shallow

# At 1 all of the shallow model's evidence is gone. More would count a cue against its own label.
STRENGTHS = [hundredths / 100 for hundredths in range(101)]


class Calibrator:
    """Fits the shallow model once, for any number of models of the same data."""

    def __init__(self, train: pd.DataFrame, dev: pd.DataFrame, labels: Sequence[str], budget: float) -> None:
        train_gold, self.gold = (table["label"].map(labels.index).to_numpy(np.int64) for table in (train, dev))
        self.shallow = fit_shallow(Texts(segments(train)), train_gold, len(labels))
        self.dev = Texts(segments(dev))
        self.dev_logits = self.shallow.logits(self.dev)
        self.budget = budget
        if 0 < budget * len(dev) < 200:  # one lost row, with its standard error, is over the budget
            warn(
                f"{len(dev):,} dev rows are too few to measure a budget of {budget:g}, so the budgeted rule may cost "
                f"more on new rows. Give at least {math.ceil(200 / budget):,}."
            )

    def discount(self, predictor: Predictor) -> Discount:
        log_probs = predictor.score(self.dev).by_rule["mixture"]
        return Discount(self.shallow, strength_within(self.budget, log_probs, self.dev_logits, self.gold))


def strength_within(budget: float, log_probs: np.ndarray, shallow_logits: np.ndarray, gold: np.ndarray) -> Calibration:
    """The last strength before the cost, plus its standard error, first passes the budget.

    The margin is for new rows, on which a strength that just fits dev would overspend half of the time.
    """
    was_right = log_probs.argmax(-1) == gold
    found = Calibration(0.0, budget, 0.0, len(gold))
    for strength in STRENGTHS if budget else ():
        lost = 100.0 * was_right - 100.0 * ((log_probs - strength * shallow_logits).argmax(-1) == gold)
        if lost.mean() + lost.std() / math.sqrt(len(lost)) > budget:
            break
        found = Calibration(strength, budget, float(lost.mean()), len(gold))
    return found
