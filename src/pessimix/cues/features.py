"""The standard cues that no word can express: how much two texts overlap, and how long a text is."""

import numpy as np

from pessimix.cues.kinds import Feature
from pessimix.cues.texts import Texts

HIGH_OVERLAP, LOW_OVERLAP = 0.8, 0.3


def standard_features(texts: Texts) -> list[Feature]:
    """Fixed bands of overlap, and the lengths beyond these rows' quartiles."""
    features = []
    places = {"a": "the text"}
    if len(texts.segments) == 2:
        places = {"a": "the first text", "b": "the second text"}
        shared = "of the second text's words in the first"
        features += [
            Feature("full_overlap", f"all {shared}", "overlap", low=1),
            Feature("high_overlap", f"at least {HIGH_OVERLAP:.0%} {shared}", "overlap", low=HIGH_OVERLAP),
            Feature("low_overlap", f"at most {LOW_OVERLAP:.0%} {shared}", "overlap", high=LOW_OVERLAP),
        ]
    for letter, place in places.items():
        measure = f"length_{letter}"
        short, long = map(int, np.quantile(texts.measures[measure], [0.25, 0.75], method="nearest"))
        features += [
            Feature(f"short_{letter}", f"fewer than {short} words in {place}", measure, high=short - 1),
            Feature(f"long_{letter}", f"more than {long} words in {place}", measure, low=long + 1),
        ]
    return features


def varying_features(texts: Texts) -> list[Feature]:
    """Those that some of the rows hold and some lack."""
    return [feature for feature in standard_features(texts) if 0 < len(feature.rows(texts)) < len(texts)]
