"""A fix's first step: training rows in which the cues no longer give the label away. It needs no model."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.errors import PessimixError, argument
from pessimix.fixing.company import keeps_company
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Need, Remedy
from pessimix.fixing.remedies.contrast import Contrast
from pessimix.fixing.remedies.distil import Distil
from pessimix.fixing.remedies.mirror import Mirror
from pessimix.fixing.remedies.offset import Offset
from pessimix.fixing.remedies.reweight import Reweight
from pessimix.fixing.remedies.scramble import Scramble

# Unless the user names a remedy, a cue gets the first of these that is meant for it.
REMEDIES: tuple[type[Remedy], ...] = (Mirror, Scramble, Distil, Contrast, Offset, Reweight)


@dataclass(frozen=True)
class Repair:
    """Remedies that are applied together, each to its own cues."""

    problem: Problem
    remedies: list[Remedy]
    seed: int

    @property
    def name(self) -> str:
        return "+".join(dict.fromkeys(remedy.name for remedy in self.remedies))

    @cached_property
    def prepared(self) -> Rows:
        """The training rows with their weights or offsets, then any added ones."""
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


def repair_for(
    problem: Problem, remedy: str = "auto", seed: int = 0, takes: Collection[Need] = ("weights", "offsets")
) -> Repair:
    """`takes` is what the trainer can use. The choice rests on the cues and the training rows alone."""
    kinds = [kind for kind in REMEDIES if remedy in ("auto", kind.name) and kind.needs in (None, *takes)]
    shared: dict[tuple[type[Remedy], float], dict[str, Cue]] = {}
    for name, cue in problem.cues.items():
        willing = (kind for kind in kinds if (kind.is_meant_for if remedy == "auto" else kind.suits)(cue, problem))
        kind = next(willing, None)
        if remedy == "auto" and kind is Scramble and keeps_company(cue, problem):
            kind = next(willing, kind)
        if not kind:
            raise PessimixError(_cannot_remove(name, remedy, takes))
        shared.setdefault((kind, problem.strength_of(name)), {})[name] = cue
    in_order = sorted(shared, key=lambda key: REMEDIES.index(key[0]))
    repair = Repair(problem, [kind(problem, shared[kind, strength], strength) for kind, strength in in_order], seed)
    _ = repair.prepared  # so that rows which cannot be repaired are refused before any model is loaded
    return repair


def _cannot_remove(name: str, remedy: str, takes: Collection[Need]) -> str:
    lacking = [kind.needs for kind in REMEDIES if remedy in ("auto", kind.name) and kind.needs not in (None, *takes)]
    reason = f", since this way of training takes no {' or '.join(dict.fromkeys(map(str, lacking)))}" * bool(lacking)
    return (
        f'The remedy {remedy} cannot remove the cue "{name}"{reason}. scramble removes words and matches, mirror words '
        f"of one text of a pair, contrast high overlap, and offset or reweight any cue. "
        f"Choose another with {argument('remedy')}."
    )
