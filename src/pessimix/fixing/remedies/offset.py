"""For any cue: in training, add what it says of the label to the logits, so that the model gains nothing by it.

This is a product of experts (Clark et al. 2019; He et al. 2019), with the cues as the biased expert. Unlike weights,
it needs no rows in the cells that go against a cue. Nothing is added when the model predicts.
"""

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.fixing.coincidence import require_counter_examples
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Remedy


class Offset(Remedy):
    name = "offset"
    how = "In training, what it says of the label was added to the logits. The model predicts without that."
    needs = "offsets"

    @staticmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        return True

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        require_counter_examples(own := self.problem.only(self.cues))
        return rows.shifted(own.offsets(own.train.texts))
