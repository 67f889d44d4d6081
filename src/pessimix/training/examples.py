"""Labelled rows as the training loop reads them."""

from dataclasses import dataclass

import numpy as np

from pessimix.model.tokens import TokenRows


@dataclass(frozen=True)
class Examples:
    rows: TokenRows
    labels: np.ndarray  # (rows,): class numbers
    weights: np.ndarray | None = None  # (rows,): how much each row counts, in the loss or in dev's scores
    # (rows, classes): log p(class | cues) − log p(class), which is added to the logits in training alone
    offsets: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def loss_weights(self, classes: int, balance_classes: bool) -> np.ndarray | None:
        """(rows,), or None if all count alike."""
        if not balance_classes:
            return self.weights
        return class_weights(self.labels, classes)[self.labels] * (1 if self.weights is None else self.weights)


def class_weights(labels: np.ndarray, classes: int) -> np.ndarray:
    """(classes,): n / (classes × n_c), so that every class counts the same over an epoch."""
    return len(labels) / (classes * np.bincount(labels, minlength=classes).clip(min=1))
