"""A fix's third step: check a model against the one that it came from, each as it answers for its user."""

from dataclasses import dataclass, replace

import numpy as np

from pessimix.data.label_map import LabelMap
from pessimix.evaluation.paired_set import MappedAnswers, PairedSet
from pessimix.evaluation.ruin import ruins
from pessimix.fixing.control import Control, control_of
from pessimix.fixing.evidence import Examined
from pessimix.fixing.neutral import neutral_dev
from pessimix.fixing.outcomes import Outcome, outcome_of
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.wording import sentences
from pessimix.predictors.base import Answers, Predictor


@dataclass(frozen=True)
class Check:
    problem: Problem
    accuracy: dict[str, list[float]]  # before and after, on dev and on neutral_dev
    collapses: list[str]
    outcomes: dict[str, Outcome]
    control: Control | None

    @property
    def failures(self) -> list[str]:
        """Why the model must not be used, if it must not."""
        turned = (name for name, outcome in self.outcomes.items() if outcome.status == "reversed")
        return [*self.collapses, *(sentence for name in turned for sentence in self.about(name))]

    @property
    def worries(self) -> list[str]:
        return [
            " ".join(self.about(name))
            for name, outcome in self.outcomes.items()
            if outcome.is_worrying or (outcome.status == "remains" and self.problem.strength_of(name) == 1)
        ]

    def about(self, name: str) -> list[str]:
        return sentences(name, self.outcomes[name], self.problem.labels)


def check(problem: Problem, old: Examined, after: Predictor) -> Check:
    new, neutral = Examined(after, problem, old.seed), neutral_dev(problem)
    on_dev = on_neutral = [old.answers, new.answers]
    if neutral.texts is not problem.dev.texts:
        on_neutral = [old.predictor.answer(neutral.texts), after.answer(neutral.texts)]
    sets = {"dev": (problem.dev, on_dev), "neutral_dev": (neutral, on_neutral)}
    accuracy = {
        name: [float(problem.row_weights(rows) @ (each.chosen == rows.gold)) for each in answers]
        for name, (rows, answers) in sets.items()
    }
    collapses = _collapses(problem, *sets["dev"], "dev") or _collapses(problem, *sets["neutral_dev"], "cue-neutral dev")
    outcomes = {name: outcome_of(cue, old, new) for name, cue in problem.cues.items()}
    if collapses:  # a model that ignores everything ignores the cues too
        outcomes = {name: replace(outcome, status="collapsed") for name, outcome in outcomes.items()}
    return Check(problem, accuracy, collapses, outcomes, control_of(problem, on_dev, neutral, on_neutral[0]))


def _collapses(problem: Problem, rows: Rows, answers: list[Answers], name: str) -> list[str]:
    """By the gate's own test. That takes no weights, so each row is repeated in proportion to its weight."""
    count = len(rows.gold)
    weights = np.ones(count) if rows.weights is None else rows.weights
    drawn = np.searchsorted(weights.cumsum() / weights.mean(), np.arange(count) + 0.5)
    same = LabelMap(problem.labels, problem.labels, {label: label for label in problem.labels})
    before, after = (MappedAnswers.of(same, each) for each in answers)
    before, after = (
        replace(each, chosen=each.chosen[drawn], odds=None if each.odds is None else each.odds[drawn])
        for each in (before, after)
    )
    found = ruins(PairedSet(name, rows.texts.take(drawn), rows.gold[drawn], before, after))
    return [f"On {name}, the model {ruin.description}." for ruin in found]
