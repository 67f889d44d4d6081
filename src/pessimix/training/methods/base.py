"""What a method is: its typed settings, and how it gets a network out of the training loop.

When you write one:

- `trainer.erm()` gives the seed's ERM model. If you call it, add your method to `START_FROM_ERM` in the contract test.
- `trainer.fit` trains one phase, and `trainer.fit_head` trains a head on features that are computed once. Give each
  phase a name of its own, because that names its checkpoint.
- A killed run calls `fit` again and restores the finished phases. Seed all work between phases with `trainer.seed`.
- An objective's parameters are trained and its buffers are checkpointed. Make a fixed table a non-persistent buffer.
- An objective sees the whole batch, whatever the number of processes and micro-batches. Every trainable parameter must
  take part in every step.
- With `can_balance_classes`, the losses must use `batch.weights`, as `batch.cross_entropy` does.
- With `takes_offsets`, a loss against the labels must go through `batch.with_offsets`, as `batch.cross_entropy` does.
- Keep `.item()`, boolean masks and `unique()` out of a step. They make the host wait for the GPU.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from pessimix.config.settings import PenaltySettings, TrainingSettings
from pessimix.errors import PessimixError, argument
from pessimix.model.network import Network
from pessimix.training.loop import Trainer


@dataclass(frozen=True)
class Method(ABC):
    """A subclass's fields are its settings in params.yaml, each with a default."""

    title: ClassVar[str]  # its row in the report
    can_balance_classes: ClassVar[bool] = False  # whether its losses use `Batch.weights`, or weigh classes already
    sets_own_weights: ClassVar[bool] = False  # in place of `Batch.weights`
    takes_offsets: ClassVar[bool] = False

    @property
    def uses_row_weights(self) -> bool:
        return self.can_balance_classes and not self.sets_own_weights

    def check(self, settings: TrainingSettings) -> None:
        """Refuse training settings that this method would ignore, or that would leave it nothing to do."""
        if settings.balance_classes and not self.can_balance_classes:
            raise PessimixError(
                f"{self.title} cannot weight the classes in its loss. Turn off {argument('balance_classes')}, or "
                "choose another method, such as erm or mos."
            )

    @abstractmethod
    def fit(self, trainer: Trainer) -> Network:
        """The trained network, under one of the heads of `pessimix.model.heads`."""

    def dev_penalty(self) -> PenaltySettings | None:
        """How to measure L_aux on dev, for a method that has a router."""
        return None
