"""Matching a model's labels to a file's: by name, never by position."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from pessimix.data.labels import label_key
from pessimix.errors import PessimixError, warn

SUSPICIOUS_GAIN = 0.25


def name_map(model_labels: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Model label -> the file's label: as `given`, and otherwise its own name."""
    by_key = {label_key(label): label for label in model_labels}
    spellings: dict[str, str] = {}
    label_map = {label: label for label in model_labels}
    for model_label, file_label in given.items():
        if label_key(model_label) not in by_key:
            labels = ", ".join(model_labels)
            raise PessimixError(f'--map names "{model_label}", but the model\'s labels are {labels}.')
        label_map[by_key[label_key(model_label)]] = file_label.strip()
    return {label: spellings.setdefault(label_key(name), name) for label, name in label_map.items()}


def require_known(file_labels: Iterable[str], label_map: Mapping[str, str], source: object) -> None:
    """Refuse gold labels that the model could never predict."""
    if unknown := sorted(set(file_labels) - set(label_map.values())):
        unnamed = all(re.fullmatch(r"LABEL_\d+", label) for label in label_map)
        raise PessimixError(
            f"{source} has labels that the model lacks: {', '.join(unknown[:10])}. The model's "
            f"{'labels have no names: ' if unnamed else 'are '}{', '.join(label_map)}. "
            "Say which is which with --map MODEL_LABEL=FILE_LABEL."
        )


def warn_if_permuted(confusion: np.ndarray, labels: Sequence[str]) -> None:
    """Warn if renaming the predictions scores far better. `confusion` is (gold, predicted) counts."""
    square = confusion[:, : len(labels)]
    gold, predicted = linear_sum_assignment(square, maximize=True)
    now, best = square.trace() / confusion.sum(), square[gold, predicted].sum() / confusion.sum()
    if best - now > SUSPICIOUS_GAIN:
        swaps = ", ".join(f"{labels[p]} as {labels[g]}" for g, p in zip(gold, predicted, strict=True) if g != p)
        warn(f"Accuracy is {now:.0%}, and would be {best:.0%} reading {swaps}. Check the labels and --map.")
