"""Empirical risk minimisation: the plain classifier that every other method is measured against."""

from dataclasses import dataclass

from pessimix.model.network import Network
from pessimix.training.loop import Trainer
from pessimix.training.methods.base import Method


@dataclass(frozen=True)
class Erm(Method):
    title = "ERM"
    can_balance_classes = True
    takes_offsets = True

    def fit(self, trainer: Trainer) -> Network:
        return trainer.erm()
