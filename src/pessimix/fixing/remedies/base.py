"""What a remedy that changes the weights is: a change to the rows that the model is trained on."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.fixing.problem import Problem, Rows

Need = Literal["weights", "offsets", "scores"]  # what a trainer may be able to take for each row

# A list, because asking the model fails: a weak one is as lost without its shortcut as without "not".
DENIALS = {"not", "no", "never", "none", "nobody", "nothing", "nowhere", "neither", "nor", "cannot", "without"}


@dataclass(frozen=True)
class Remedy(ABC):
    name: ClassVar[str]
    how: ClassVar[str]  # for the model card
    needs: ClassVar[Need | None] = None

    problem: Problem
    cues: Mapping[str, Cue]  # those of the problem's that it is to remove
    strength: float = 1.0  # how much of their link it takes away. At 0 it changes nothing

    @staticmethod
    @abstractmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        """Whether it can remove this cue, if the user asks it to."""

    @classmethod
    def is_meant_for(cls, cue: Cue, problem: Problem) -> bool:
        """Whether it takes this cue unasked."""
        return cls.suits(cue, problem)

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        """Once: it may give the rows weights or offsets, and add others after them."""
        return rows

    def rewrite(self, rows: Rows, generator: np.random.Generator) -> Rows:
        """For each epoch: it may change the texts, but not which row is which."""
        return rows


def denies_a_pair(cue: Cue, problem: Problem) -> bool:
    """Then moving it would change what a pair means, under the label that it had."""
    return len(problem.train.texts.segments) == 2 and any(
        word in DENIALS or word.endswith("n't") for word in cue.vocabulary
    )
