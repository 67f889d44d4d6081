"""Cues that no word can express: how much two texts overlap, and how long a text is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pessimix.text.words import words

HIGH_OVERLAP, LOW_OVERLAP = 0.8, 0.3


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word[0].isalnum()]


def overlap(first: str, second: str) -> float:
    """The share of the second text's distinct words that the first holds too."""
    wanted = set(content_words(second))
    return len(wanted.intersection(words(first))) / len(wanted) if wanted else 0.0


def measures(segments: Sequence[Sequence[str]]) -> dict[str, np.ndarray]:
    """Each row's length_a and, for pairs, length_b and overlap."""
    found = {
        name: np.array([len(content_words(text)) for text in texts])
        for name, texts in zip(("length_a", "length_b"), segments, strict=False)
    }
    if len(segments) == 2:
        found["overlap"] = np.array(list(map(overlap, *segments)))
    return found


@dataclass(frozen=True)
class Feature:
    """The rows whose measure lies from `low` to `high`, both included."""

    name: str
    description: str
    measure: str
    low: float = 0
    high: float | None = None

    def holds(self, measured: dict[str, np.ndarray]) -> np.ndarray:
        values = measured[self.measure]
        return (values >= self.low) & (values <= (math.inf if self.high is None else self.high))


def define_features(measured: dict[str, np.ndarray]) -> list[Feature]:
    """Fixed bands of overlap, and the lengths beyond these rows' quartiles."""
    features = []
    texts = {"a": "the text"}
    if "overlap" in measured:
        texts = {"a": "the first text", "b": "the second text"}
        shared = "of the second text's words in the first"
        features += [
            Feature("full_overlap", f"all {shared}", "overlap", low=1),
            Feature("high_overlap", f"at least {HIGH_OVERLAP:.0%} {shared}", "overlap", low=HIGH_OVERLAP),
            Feature("low_overlap", f"at most {LOW_OVERLAP:.0%} {shared}", "overlap", high=LOW_OVERLAP),
        ]
    for letter, text in texts.items():
        measure = f"length_{letter}"
        short, long = map(int, np.quantile(measured[measure], [0.25, 0.75], method="nearest"))
        features += [
            Feature(f"short_{letter}", f"fewer than {short} words in {text}", measure, high=short - 1),
            Feature(f"long_{letter}", f"more than {long} words in {text}", measure, low=long + 1),
        ]
    return [feature for feature in features if 0 < feature.holds(measured).mean() < 1]
