"""`feature`: what no word can express, which is how much two texts overlap, and how long a text is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.entry import TEXT_COLUMNS, Entry
from pessimix.cues.texts import PLACES, Texts

OVERLAPS = {"full_overlap": (1, None), "high_overlap": (0.8, None), "low_overlap": (0, 0.3)}
LENGTHS = ("short_a", "long_a", "short_b", "long_b")


@dataclass(frozen=True)
class Feature(Cue):
    """The rows whose overlap or length lies from `low` to `high`, both included."""

    KEYS = ("feature", "low", "high")

    name: str
    low: float = 0
    high: float | None = None

    @property
    def measure(self) -> str:
        return "overlap" if self.name in OVERLAPS else f"length_{self.name[-1]}"

    def rows(self, texts: Texts) -> np.ndarray:
        values = texts.measures[self.measure]
        return np.flatnonzero((values >= self.low) & (values <= (math.inf if self.high is None else self.high)))

    @property
    def rises_with(self) -> str | None:
        return self.measure if self.high is None else None

    def describe(self, pairs: bool) -> str:
        if self.measure == "overlap":
            least, most, subject = f"at least {self.low:.0%}", f"at most {self.high or 0:.0%}", "of the second text's"
            least, subject = "all" if self.low == 1 else least, f"{subject} words in the first"
        else:
            least, most = f"more than {math.ceil(self.low) - 1}", f"fewer than {math.floor(self.high or 0) + 1}"
            subject = f"words in {PLACES[self.measure == 'length_b'] if pairs else 'the text'}"
        extent = least if self.high is None else f"{least} and {most}" if self.low else most
        return f"{extent} {subject}"

    def short_name(self) -> str:
        return self.name

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        return {"feature": self.name, "low": self.low, **({} if self.high is None else {"high": self.high})}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        if (name := entry.fields["feature"]) not in (*OVERLAPS, *LENGTHS):
            raise ValueError(f"feature: expected one of {', '.join([*OVERLAPS, *LENGTHS])}")
        if not entry.pairs and not name.endswith("_a"):
            raise ValueError(f"{name} needs pairs of texts")
        usual = next(feature for feature in standard_features(entry.texts) if feature.name == name)
        low, high = entry.number("low"), entry.number("high")
        return cls(name, usual.low if low is None else low, usual.high if high is None else high)

    def headline(self) -> dict[str, Any]:
        return {"feature": self.name}


def standard_features(texts: Texts) -> list[Feature]:
    """Fixed bands of overlap, and the lengths beyond these rows' quartiles."""
    features = [Feature(name, *band) for name, band in OVERLAPS.items() if "overlap" in texts.measures]
    for letter in "ab"[: len(texts.segments)]:
        short, long = map(int, np.quantile(texts.measures[f"length_{letter}"], [0.25, 0.75], method="nearest"))
        features += [Feature(f"short_{letter}", 0, short - 1), Feature(f"long_{letter}", long + 1)]
    return features


def varying_features(texts: Texts) -> list[Feature]:
    """Those that some of the rows hold and some lack."""
    return [feature for feature in standard_features(texts) if 0 < len(feature.rows(texts)) < len(texts)]
