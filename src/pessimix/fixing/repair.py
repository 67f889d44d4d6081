"""A fix's first step: training rows in which the cues no longer give the label away. It needs no model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.errors import PessimixError, argument
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Remedy
from pessimix.fixing.remedies.contrast import Contrast
from pessimix.fixing.remedies.mirror import Mirror
from pessimix.fixing.remedies.reweight import Reweight
from pessimix.fixing.remedies.scramble import Scramble

# Unless the user names a remedy, a cue gets the first of these that is meant for it.
REMEDIES: tuple[type[Remedy], ...] = (Mirror, Scramble, Contrast, Reweight)


@dataclass(frozen=True)
class Repair:
    """Remedies that are applied together, each to its own cues."""

    problem: Problem
    remedies: list[Remedy]
    seed: int

    @property
    def name(self) -> str:
        return "+".join(remedy.name for remedy in self.remedies)

    @cached_property
    def prepared(self) -> Rows:
        """The training rows with their weights, then any added ones."""
        rows = self.problem.train
        for number, remedy in enumerate(self.remedies):
            rows = remedy.prepare(rows, np.random.default_rng([self.seed, number]))
        return rows

    def rows(self, epoch: int = 0) -> Rows:
        """Those to train on. Only their texts differ from one epoch to another."""
        rows = self.prepared
        for number, remedy in enumerate(self.remedies):
            rows = remedy.rewrite(rows, np.random.default_rng([self.seed, number, epoch + 1]))
        return rows


def repairs(problem: Problem, remedy: str = "auto", seed: int = 0, can_weigh_rows: bool = True) -> list[Repair]:
    """Those that are worth a training, the preferred one first."""
    kinds = [kind for kind in REMEDIES if remedy in ("auto", kind.name) and (can_weigh_rows or kind is not Reweight)]
    if remedy != "auto":
        return [Repair(problem, _shared_out(problem, kinds, lambda kind, cue: kind.suits(cue, problem), remedy), seed)]
    first = _shared_out(problem, kinds, lambda kind, cue: kind.is_meant_for(cue, problem), remedy)
    used = set(map(type, first))
    # Dev hardly has the pairs that contrast teaches, so it would see only the cost and prefer weights that do nothing.
    has_rival = can_weigh_rows and Contrast not in used and used != {Reweight}
    options: list[list[Remedy]] = [first, [Reweight(problem, problem.cues)]] if has_rival else [first]
    return [Repair(problem, remedies, seed) for remedies in options]


def _shared_out(
    problem: Problem, kinds: list[type[Remedy]], takes: Callable[[type[Remedy], Cue], bool], asked: str
) -> list[Remedy]:
    left, found = dict(problem.cues), []
    for kind in kinds:
        if own := {name: left.pop(name) for name, cue in list(left.items()) if takes(kind, cue)}:
            found.append(kind(problem, own))
    if left:
        unweighted = "This model's method ignores row weights, and each other remedy"
        raise PessimixError(
            f'{unweighted if asked == "auto" else f"The remedy {asked}"} cannot remove the cue "{next(iter(left))}" '
            "from this model. scramble removes words, mirror those of one text of a pair, contrast high overlap, and "
            f"reweight or subtract any cue. Choose another with {argument('remedy')}."
        )
    return found
