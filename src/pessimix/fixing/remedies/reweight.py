"""For any cue: weigh the training rows so that it says nothing of the label."""

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.fixing.coincidence import require_counter_examples, warn_of_empty_cells
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Remedy


class Reweight(Remedy):
    name = "reweight"
    how = "The training rows were weighted so that it says nothing of the label."
    needs = "weights"

    @staticmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        return True

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        own = self.problem.only(self.cues)
        require_counter_examples(own)
        warn_of_empty_cells(own)
        weights = own.neutral_weights(own.train) ** self.strength
        return rows.weighted(weights / weights.mean())
