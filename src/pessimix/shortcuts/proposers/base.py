"""What a way to find candidates is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pessimix.config.audit import MiningSettings
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Row
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.budget import Budget
from pessimix.shortcuts.candidates import Candidate, SearchedRow


@dataclass(frozen=True)
class Search:
    """It has no out-of-distribution rows."""

    predictor: Predictor
    tasks: Sequence[AnsweredSet]  # the in-distribution rows: once, or for each of several labels
    spare: Mapping[Row, str]  # rows that will test nothing, each with its gold label
    named: Mapping[str, Cue]
    settings: MiningSettings
    cache: Path | None = None
    suspects: Sequence[Candidate] = ()  # from a scan of the `choosing_rows`
    budget: Budget | None = None

    @property
    def tested(self) -> AnsweredSet:
        """These will test the candidates, so a proposer may read their texts, but not their labels or answers."""
        return self.tasks[0]


@dataclass(frozen=True)
class Proposal:
    candidates: list[Candidate]
    searched: list[SearchedRow] = field(default_factory=list)


Proposer = Callable[[Search], Proposal]
