"""Setting the budgeted rule: a shallow model from train, and its strength from dev.

The shallow model is a lasso logistic regression for each label against the rest, with the classes weighted equally, on
words and on bands of overlap and length. The strength rises from 0, and stops before the accuracy lost on dev plus its
standard error first passes the budget. The margin is for new rows. At 1 all of the shallow model's evidence is gone.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Texts
from pessimix.data.dataset import segments
from pessimix.errors import warn
from pessimix.model.discount import Calibration, ClassCost, Discount
from pessimix.predictors.base import Advance, Predictor
from pessimix.training.shallow import fit_shallow

# At 1 all of the shallow model's evidence is gone. More would count a cue against its own label.
STRENGTHS = [hundredths / 100 for hundredths in range(101)]
# A class pays far more than the budget when its recall falls by more than both of these.
TIMES_THE_BUDGET, POINTS_OF_RECALL = 2, 5
ROWS_TO_MEASURE_A_CLASS = 5


class Calibrator:
    """Fits the shallow model once, for any number of models of the same data."""

    def __init__(
        self,
        train: pd.DataFrame,
        dev: pd.DataFrame,
        labels: Sequence[str],
        budget: float,
        max_words: int | None = None,
        advance: Advance = int,
        ignored: Iterable[Cue] = (),
    ) -> None:
        """`ignored` are cues that a fix removed. To discount them again would count them against their own labels."""
        train_gold, self.gold = (table["label"].map(labels.index).to_numpy(np.int64) for table in (train, dev))
        self.shallow = fit_shallow(Texts(segments(train)), train_gold, len(labels), max_words, advance, ignored)
        self.dev = Texts(segments(dev))
        self.dev_logits = self.shallow.logits(self.dev)
        self.labels, self.budget, self.trained_classes = labels, budget, np.unique(train_gold)
        if 0 < budget * len(dev) < 200:  # one lost row, with its standard error, is over the budget
            warn(
                f"{len(dev):,} dev rows are too few to measure a budget of {budget:g}, so the budgeted rule may cost "
                f"more on new rows. Give at least {math.ceil(200 / budget):,}."
            )

    def discount(self, predictor: Predictor, advance: Advance = int, name: str = "") -> Discount:
        """`name` tells one model's warning from another's."""
        log_probs = predictor.score(self.dev, advance).by_rule["mixture"]
        found = strength_within(self.budget, log_probs, self.dev_logits, self.gold)
        if not found.strength or not len(self.shallow.cues):
            return Discount(self.shallow, found)
        rows = np.bincount(self.gold, minlength=len(self.labels))
        costly = self._costly_classes(rows, log_probs, log_probs - found.strength * self.dev_logits)
        unmeasured = [self.labels[label] for label in self.trained_classes if rows[label] < ROWS_TO_MEASURE_A_CLASS]
        discount = Discount(self.shallow, found, costly, unmeasured)
        if cautions := discount.cautions():
            remedy = "Check each class's recall on your own rows before you use that rule, or lower the budget."
            warn(" ".join([f"{name}:", *cautions, remedy] if name else [*cautions, remedy]))
        return discount

    def _costly_classes(self, rows: np.ndarray, before: np.ndarray, after: np.ndarray) -> list[ClassCost]:
        """The worst first. The budget is in accuracy, of which a rare class's whole recall may be a small part."""
        right_before, right_after = (
            np.bincount(self.gold, scores.argmax(-1) == self.gold, len(rows)) for scores in (before, after)
        )
        lost = 100 * (right_before - right_after) / rows.clip(min=1)
        recalls = np.column_stack([right_before, right_after]) / rows.clip(min=1)[:, None]
        return [
            ClassCost(self.labels[label], int(rows[label]), *recalls[label].tolist())
            for label in np.argsort(-lost, kind="stable")
            if lost[label] > max(TIMES_THE_BUDGET * self.budget, POINTS_OF_RECALL)
        ]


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
