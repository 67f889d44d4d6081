"""For any cue: weigh the training rows so that it says nothing of the label."""

from dataclasses import replace

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Remedy


class Reweight(Remedy):
    name = "reweight"
    how = "The training rows were weighted so that it says nothing of the label."

    @staticmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        return True

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        weights = self.problem.only(self.cues).neutral_weights(self.problem.train)
        return replace(rows, weights=np.append(weights, np.ones(len(rows.gold) - len(weights))))
