"""Labelled rows as the training loop reads them."""

from dataclasses import dataclass

import numpy as np

from pessimix.model.tokens import TokenRows


@dataclass(frozen=True)
class Examples:
    rows: TokenRows
    labels: np.ndarray  # (rows,): class numbers
    weights: np.ndarray | None = None  # (rows,): how much each dev row counts in the scores. Training ignores them

    def __len__(self) -> int:
        return len(self.labels)


def class_weights(labels: np.ndarray, classes: int) -> np.ndarray:
    """(classes,): n / (classes × n_c), so that every class counts the same over an epoch."""
    return len(labels) / (classes * np.bincount(labels, minlength=classes).clip(min=1))
