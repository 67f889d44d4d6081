"""Which model to ship. No OOD set has a say.

It is the fixed model where the task's owner has named its cues. Otherwise it is the plain classifier, unless another
shows a benefit.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pessimix.evaluation.control import is_moved_threshold, shift_control
from pessimix.evaluation.gold_set import GoldSet, LogProbs

# The sets on which a benefit counts. The first is most like the shift that a model should survive.
EVIDENCE = ("diagnosis", "neutral_dev", "dev")
LEAST_BENEFIT = 0.01
CARD = "card"  # in place of such a set


class Choice(NamedTuple):
    model: str
    rule: str


PLAIN = Choice("erm", "mixture")


@dataclass(frozen=True)
class Recommendation:
    model: str
    rule: str
    evidence: str | None = None  # the set that showed its benefit, or CARD
    metric: str | None = None
    benefit: dict[str, float] | None = None  # over the plain classifier: mean, low and high

    @property
    def choice(self) -> Choice:
        return Choice(self.model, self.rule)


def recommend(
    scores: Mapping[Choice, list[LogProbs]],
    sets: Mapping[str, GoldSet],
    budgets: Mapping[str, float],
    balanced: bool,
    fixed_for_card: Choice | None = None,
) -> Recommendation:
    """`budgets` has the points of dev accuracy that a model may cost. A fix has none, since it must cost some.

    `balanced` says whether the models were trained for balanced accuracy. Another set's classes need not come in dev's
    shares, so the diagnosis set always counts them equally. `fixed_for_card` is the fixed model, if the card names
    cues. Its owner has then said that they are unfair, which no accuracy on rows like the training data can overrule.
    """
    if fixed_for_card:
        return Recommendation(*fixed_for_card, CARD)

    def metric(name: str) -> str:
        return "balanced_accuracy" if balanced or name == "diagnosis" else "accuracy"

    def gain(by_seed: list[LogProbs], name: str) -> dict[str, float]:
        return sets[name].gain(*([each[name] for each in side] for side in (by_seed, scores[PLAIN])))[metric(name)]

    def is_real(choice: Choice, name: str, benefit: dict[str, float]) -> bool:
        if benefit["low"] <= 0 or benefit["mean"] < LEAST_BENEFIT:
            return False
        control = shift_control(scores[PLAIN], scores[choice], sets)
        return not is_moved_threshold(benefit["mean"], gain(control, name)["mean"])

    rivals = [
        choice
        for choice, by_seed in scores.items()
        if choice != PLAIN and round(-100 * gain(by_seed, "dev")["mean"], 9) <= budgets.get(choice.model, np.inf)
    ]
    for name in filter(sets.__contains__, EVIDENCE):
        benefits = {choice: gain(scores[choice], name) for choice in rivals}
        if shown := [choice for choice in rivals if is_real(choice, name, benefits[choice])]:
            best = max(shown, key=lambda choice: benefits[choice]["mean"])
            return Recommendation(*best, name, metric(name), benefits[best])
        rivals = [choice for choice in rivals if benefits[choice]["high"] >= 0]
    return Recommendation(*PLAIN)
