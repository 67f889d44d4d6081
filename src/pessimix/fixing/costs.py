"""Before a fix: what removing each cue would cost, and whether it looks like a fair one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pessimix.fixing.evidence import Examined
from pessimix.fixing.problem import Problem
from pessimix.predictors.adjusted import scores_of
from pessimix.predictors.base import Answers, Predictor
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


def costs_of(problem: Problem, model: Examined) -> dict[str, Cost]:
    return {name: _cost_of(name, problem, model.predictor, model.answers) for name in problem.cues}


def _cost_of(name: str, problem: Problem, predictor: Predictor, on_dev: Answers) -> Cost:
    """A shortcut only repeats what the rest of its row says. A fair cue is the evidence itself."""
    dev, cue, answers, test = problem.dev, problem.cues[name], on_dev.chosen, None
    rows, without = cue.rows(dev.texts), answers.copy()
    if not cue.can_edit and on_dev.log_probs is None:  # with no scores to take it from, as much as the cue now gives
        right, neutral = answers == dev.gold, problem.only([name]).neutral_weights(dev)
        return Cost(max(0.0, round(100 * float(right.mean() - (neutral * right).mean()), 1)), False, None, False)
    if not cue.can_edit:
        scores, logits = scores_of(on_dev), problem.only([name]).offsets(dev.texts)
        used = problem.strength_of(name) * share_used(scores, logits, dev.gold)
        answers, without = scores.argmax(-1), (scores - used * logits).argmax(-1)
    elif len(rows):
        held = dev.texts.take(rows)
        without[rows] = predictor.answer(held.with_rows(map(cue.removed_from, held.rows))).chosen
        # Rows with another of the cues are easy for the wrong reason, so they are no yardstick.
        marked = [each.rows(dev.texts) for each in problem.cues.values() if not each.many_valued]
        plain = np.setdiff1d(np.arange(len(answers)), np.concatenate(marked))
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


def share_used(scores: np.ndarray, logits: np.ndarray, gold: np.ndarray, standard_errors: float = 0) -> float:
    """How far the scores follow what the cue says, among rows of one label. To subtract more would turn it round."""
    centred = (pd.DataFrame(each - each.mean(1, keepdims=True)) for each in (scores, logits))
    moved, expected = ((each - each.groupby(gold).transform("mean")).to_numpy() for each in centred)
    spread, noise = (expected**2).sum() + 1e-9, moved.var(1, ddof=1).mean()
    return max(0.0, float((expected * moved).sum() / spread + standard_errors * (noise / spread) ** 0.5))


def _errors_by_class(answers: np.ndarray, gold: np.ndarray, classes: int) -> np.ndarray:
    return np.column_stack([np.bincount(some, minlength=classes) for some in (gold[answers != gold], gold)])
