"""How far a cue moves one model towards a label, by the audit's tests: on real dev rows, and on edited ones."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.cues.kinds import Cue
from pessimix.fixing.problem import Problem
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.candidates import Effects
from pessimix.shortcuts.probes import Prober
from pessimix.shortcuts.statistics import Z, reliance_test

MIN_ROWS = ScoringSettings.min_counter_examples
PROBE_ROWS, DELETED_ROWS = 60, 20


class Effect(NamedTuple):
    """Towards the label, with its 95% interval."""

    value: float
    low: float
    high: float
    rates: tuple[float, ...] = ()  # on real rows: of answering the label with the cue, and without it

    def widened(self, factor: float) -> "Effect":
        return self._replace(
            low=self.value - factor * (self.value - self.low), high=self.value + factor * (self.high - self.value)
        )

    def averaged(self, other: "Effect") -> "Effect":
        """With one that was measured on other rows."""
        mean = (self.value + other.value) / 2
        below = math.hypot(self.value - self.low, other.value - other.low) / 2
        above = math.hypot(self.high - self.value, other.high - other.value) / 2
        return Effect(mean, mean - below, mean + above)


class Examined:
    """One model, which is asked about each dev row and each edit once."""

    def __init__(self, predictor: Predictor, problem: Problem, seed: int) -> None:
        self.predictor, self.problem, self.seed = predictor, problem, seed
        self.answers, self.read = predictor.answer(problem.dev.texts), predictor.read(problem.dev.texts)
        self.probe, self._prober = cache(self._probe), cache(self._new_prober)
        self.values = cache(lambda cue: cue.values(self.read))

    def _probe(self, cue: Cue, label: int | None = None) -> dict[str, Effects]:
        """On any dev rows, or only on those that have the label."""
        if not cue.can_edit or (label is not None and (self.problem.dev.gold == label).sum() < MIN_ROWS):
            return {}
        return self._prober(label).probe(cue, None, PROBE_ROWS, DELETED_ROWS if label is None else 0)

    def _new_prober(self, label: int | None) -> Prober:
        dev = self.problem.dev
        texts = dev.texts if label is None else dev.texts.take(np.flatnonzero(dev.gold == label))
        return Prober(self.predictor, texts, self.seed)


@dataclass(frozen=True)
class Evidence:
    """Each test is run when it is first read, and is None if dev has too few rows for it."""

    model: Examined
    cue: Cue
    label: int
    widening: float = 1.0  # of the intervals, where many words are tested at once
    # Training rows that go against the cue, where dev has too few. Having learned them can only flatter a model.
    borrowed: tuple[int, ...] = ()
    held: tuple[int, ...] = (1,)  # the values that count as having the cue

    @cached_property
    def added(self) -> Effect | None:
        return self._edited(self.model.probe(self.cue).get("insert"))

    @cached_property
    def deleted(self) -> Effect | None:
        return self._edited(self.model.probe(self.cue).get("delete"))

    @cached_property
    def added_to_own(self) -> Effect | None:
        """To rows that have the label."""
        return self._edited(self.model.probe(self.cue, self.label).get("insert"))

    @cached_property
    def false_alarms(self) -> Effect | None:
        return self._real(self.model.problem.dev.gold != self.label, self.borrowed)

    @cached_property
    def recall(self) -> Effect | None:
        return self._real(self.model.problem.dev.gold == self.label, ())

    @cached_property
    def lean(self) -> Effect | None:
        """The mean of those two. Rows that are only harder draw more false alarms and fewer catches, which cancel."""
        if self.false_alarms and self.recall:
            return self.false_alarms.averaged(self.recall)
        return self.false_alarms or self.recall

    @cached_property
    def is_harder(self) -> bool:
        """Whether the label scores higher with the cue, where it is wrong. Then its misses are doubt, and no bias."""
        wrong = self.model.problem.dev.gold != self.label
        scores = self.model.answers.probabilities(len(self.model.problem.labels))[wrong, self.label]
        holds = np.isin(self.model.values(self.cue)[wrong], self.held)
        return bool(holds.any() and scores[holds].mean() > scores.mean())

    @property
    def decisive(self) -> Effect | None:
        return self.added if self.cue.can_edit else self.lean

    def _edited(self, found: Effects | None) -> Effect | None:
        """Against the unedited row or against other words, whichever shows less: any word moves a model a little."""
        if not found:
            return None
        sides = (found.change, found.change_error), (found.effect, found.effect_error)
        value, error = min(((mean[self.label], error[self.label]) for mean, error in sides), key=lambda s: abs(s[0]))
        return Effect(value, value - Z * error, value + Z * error).widened(self.widening)

    def _real(self, wanted: np.ndarray, borrowed: tuple[int, ...]) -> Effect | None:
        """Rows with the cue against rows without it that have the same gold label. Repeated texts count once."""
        problem = self.model.problem
        gold, chosen, repeats = problem.dev.gold[wanted], self.model.answers.chosen[wanted], problem.dev_repeats[wanted]
        holds = np.isin(self.model.values(self.cue)[wanted], self.held)
        if borrowed:
            gold, holds = np.append(gold, problem.train.gold[list(borrowed)]), np.append(holds, [True] * len(borrowed))
            chosen = np.append(chosen, self.model.predictor.answer(problem.train.texts.take(borrowed)).chosen)
            repeats = np.append(repeats, -1 - np.arange(len(borrowed)))

        def counted(rows: np.ndarray) -> tuple[int, int, int]:
            return (chosen[rows] == self.label).sum(), rows.sum(), len(np.unique(repeats[rows]))

        strata = [[counted(side & (gold == each)) for side in (holds, ~holds)] for each in np.unique(gold[holds])]
        usable = np.array([(held, others) for held, others in strata if others[2] >= min(held[2], MIN_ROWS)])
        if not len(usable) or usable[..., 2].sum(0).min() < MIN_ROWS:
            return None
        test = reliance_test(usable[:, 0, :2], usable[:, 1, :2], (usable[..., 2] / usable[..., 1]).T)
        low, high = test.interval
        return Effect(test.pull, low, high, (test.rate, test.control_rate)).widened(self.widening)
