"""What mining hands to judging."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from pessimix.config.audit import MiningSettings
from pessimix.cues.kinds import Cue

if TYPE_CHECKING:
    from pessimix.shortcuts.budget import Budget


def key_of(cue: Cue) -> Hashable:
    """Cues with equal keys are probed as one."""
    return cue.with_order(False).key


@dataclass(frozen=True)
class SearchedRow:
    """A row that attribution searched for a candidate. It tests nothing afterwards."""

    texts: tuple[str, ...]
    gold: str
    label: str
    words: list[tuple[int, int, int, float, bool]]  # segment, start, end, attribution, whether it is in the candidate
    completeness_error: float


@dataclass(frozen=True)
class Effects:
    """What one probe found the cue to add to each label's probability, as means and their standard errors."""

    rows: int
    change: list[float]  # against the unedited row
    change_error: list[float]
    effect: list[float]  # against the same edit with control words
    effect_error: list[float]

    def clearness(self, margin: float) -> np.ndarray:
        """For each label, by how many standard errors both means exceed the margin."""
        errors = np.maximum([self.change_error, self.effect_error], 1e-9)
        return (np.subtract([self.change, self.effect], margin) / errors).min(0)


@dataclass
class Candidate:
    cue: Cue
    label: str | None = None  # that rows which test nothing gave it. None: judging picks it
    source: SearchedRow | None = None
    name: str | None = None  # the user's
    part_of: str | None = None  # the name of the list that it is one word of
    suspect: str | None = None  # the scan's name for it
    kind: str | None = None  # and the scan's kind
    values: list[str] = field(default_factory=list)  # of a cue that has many: those to set against the rest
    proposer: str = ""
    choices: int = 1  # how many times over its tests pay for others that it might have had
    probes: dict[str, Effects] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return bool(self.name or self.suspect)


@dataclass(frozen=True)
class Mined:
    candidates: list[Candidate]
    searched: list[SearchedRow]
    rule: str
    settings: MiningSettings
    # Gives the probes of further cues, if the model can be asked about edited rows.
    probe: Callable[[Sequence[Cue]], list[dict[str, Effects]]] | None = field(default=None, compare=False)
    budget: Budget | None = None
