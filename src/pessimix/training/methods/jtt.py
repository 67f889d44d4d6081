"""Just train twice: the second time, with the first model's errors repeated (Liu et al. 2021).

The second model starts from the pretrained encoder, and each of its epochs holds those errors `repeats` times and every
other row once. With no errors it is ERM. The first model runs a whole learning-rate schedule over its few epochs. The
paper chooses settings and the epoch by the worst group's dev accuracy, which needs group labels, so that is not done.
"""

from dataclasses import dataclass

import numpy as np

from pessimix.config.settings import require_range
from pessimix.model.network import Network
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method
from pessimix.training.objective import Objective


@dataclass(frozen=True)
class Jtt(Method):
    title = "JTT"
    can_balance_classes = True
    takes_offsets = True

    first_epochs: int = 2
    repeats: int = 4

    def __post_init__(self) -> None:
        require_range("first_epochs", self.first_epochs, 1)
        require_range("repeats", self.repeats, 1, 1000)

    def fit(self, trainer: Trainer) -> Network:
        wrong = self._first_answers(trainer) != trainer.train.labels
        row_numbers = np.repeat(np.arange(len(wrong)), np.where(wrong, self.repeats, 1))
        return trainer.fit("jtt", trainer.new_network(), Objective(), row_numbers=row_numbers)

    def _first_answers(self, trainer: Trainer) -> np.ndarray:
        # The ERM run will not do: it trains for longer, and so makes fewer of the errors that JTT needs.
        first = trainer.fit(
            "jtt-first", trainer.new_network(), Objective(), epochs=self.first_epochs, choose_epoch=False
        )
        return trainer.training_log_probs(first).argmax(-1).numpy()
