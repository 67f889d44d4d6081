"""Before a fix: what removing each cue would cost, and whether it looks like a fair one."""

from dataclasses import dataclass

import numpy as np

from pessimix.cues.edits import delete
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Texts
from pessimix.fixing.problem import Problem
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.statistics import reliance_test

MIN_ROWS = 10
FAIR_GAP = 0.1  # of accuracy
LARGE_SHARE = 0.25  # of what the model gains over always giving the commonest label


@dataclass(frozen=True)
class Cost:
    points: float  # of dev accuracy
    is_large: bool
    # The model's error rate on the cue's rows with it deleted, and on like rows that never had it.
    errors: tuple[float, float] | None
    looks_fair: bool

    def caution(self, name: str) -> str | None:
        price = f"Removing it may cost about {self.points:.1f} points of accuracy on rows like dev's."
        if self.looks_fair and self.errors:
            return (
                f'The cue "{name}" looks fair. With it deleted, the model gets {self.errors[0]:.0%} of its rows wrong, '
                f"against {self.errors[1]:.0%} of like rows that never had it, so the label may depend on it. {price}"
            )
        return f'The cue "{name}" carries much of the task. {price}' if self.is_large else None


def cost_of(cue: Cue, problem: Problem, predictor: Predictor, dev_log_probs: np.ndarray) -> Cost:
    """A shortcut only repeats what the rest of its row says. A fair cue is the evidence itself."""
    dev, rows = problem.dev, cue.rows(problem.dev.texts)
    answers, test = dev_log_probs.argmax(-1), None
    without = answers.copy()
    if not cue.has_words:
        without = (dev_log_probs - problem.model_of([cue]).logits(dev.texts)).argmax(-1)
    elif len(rows):
        cut = [[delete(text, cue.phrases(n)) for text in part] for n, part in enumerate(dev.texts.take(rows).segments)]
        without[rows] = predictor.probabilities(Texts(cut)).argmax(-1)
        # Rows with another of the cues are easy for the wrong reason, so they are no yardstick.
        plain = np.setdiff1d(
            np.arange(len(answers)), np.concatenate([each.rows(dev.texts) for each in problem.cues.values()])
        )
        holders, others = (
            _errors_by_class(without[some], dev.gold[some], len(problem.labels)) for some in (rows, plain)
        )
        usable = (holders[:, 1] > 0) & (others[:, 1] >= MIN_ROWS)
        test = reliance_test(holders[usable], others[usable]) if holders[usable, 1].sum() >= MIN_ROWS else None
    weights = problem.row_weights(dev)
    accuracy, lost = weights @ (answers == dev.gold), weights @ (1.0 * (answers == dev.gold) - (without == dev.gold))
    gain = accuracy - np.bincount(dev.gold, weights).max()
    return Cost(
        points=max(0.0, round(100 * float(lost), 1)),
        is_large=bool(lost > LARGE_SHARE * gain > 0),
        errors=(test.rate, test.control_rate) if test else None,
        looks_fair=bool(test and test.interval[0] > FAIR_GAP),
    )


def _errors_by_class(answers: np.ndarray, gold: np.ndarray, classes: int) -> np.ndarray:
    return np.column_stack([np.bincount(some, minlength=classes) for some in (gold[answers != gold], gold)])
