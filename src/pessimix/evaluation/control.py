"""The shift control: predict the shortcut's favourite class less, and nothing else.

It is told which class that is, so it is a yardstick for the rules and not a method.
"""

import numpy as np


def shifted(log_scores: np.ndarray, favoured: int, shift: float) -> np.ndarray:
    return log_scores - shift * (np.arange(log_scores.shape[1]) == favoured)


def shift_for_accuracy(log_scores: np.ndarray, gold: np.ndarray, favoured: int, accuracy: float) -> float:
    """The smallest shift that brings accuracy down to this, or failing that one that silences the class."""
    predicted = log_scores.argmax(-1)
    allowed, right = round(accuracy * len(gold)), int((predicted == gold).sum())
    rows = predicted == favoured
    if right <= allowed or not rows.any():
        return 0.0
    others = np.where(np.arange(log_scores.shape[1]) == favoured, -np.inf, log_scores[rows])
    # A row flips to its second choice once the shift passes its margin. Equal margins flip together.
    margins, place = np.unique(log_scores[rows, favoured] - others.max(-1), return_inverse=True)
    change = (others.argmax(-1) == gold[rows]).astype(int) - (gold[rows] == favoured)
    reached = np.flatnonzero(right + np.bincount(place, change).cumsum() <= allowed)
    last = reached[0] if len(reached) else len(margins) - 1
    return float(margins[last] + np.append(margins, margins[-1] + 2)[last + 1]) / 2
