"""What a remedy that changes the weights is: a change to the rows that the model is trained on."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.fixing.problem import Problem, Rows


@dataclass(frozen=True)
class Remedy(ABC):
    name: ClassVar[str]
    how: ClassVar[str]  # for the model card

    problem: Problem
    cues: Mapping[str, Cue]  # those of the problem's that it is to remove

    @staticmethod
    @abstractmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        """Whether it can remove this kind of cue."""

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        """Once: it may weigh the rows, and add others after them."""
        return rows

    def rewrite(self, rows: Rows, generator: np.random.Generator) -> Rows:
        """For each epoch: it may change the texts, but not which row is which."""
        return rows
