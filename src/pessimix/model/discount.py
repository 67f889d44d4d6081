"""discount.json, which earlier releases wrote for the rule `budgeted` and for the remedy `subtract`.

Its weights were fitted to the way that those releases matched words. So it has its own copy of that way, which must
not follow the cues'.
"""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import regex

from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError
from pessimix.files import read_json
from pessimix.model.cue_model import weights_and_bias
from pessimix.model.manifest import DISCOUNT_FILE

OF_THE_RULE, OF_A_SUBTRACTION = 1, 2  # its format versions

_LETTERS = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+"
_WORD = regex.compile(rf"{_LETTERS}(?:'{_LETTERS})*|\X")


class Discount:
    """A linear classifier of a row's words, its features and the cues that a user named, times a strength."""

    can_be_saved = True

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields = fields
        self.is_subtraction = fields["format_version"] == OF_A_SUBTRACTION
        words = [(segment, word) for segment, part in enumerate(fields["words"]) for word in part]
        self._word_numbers = {word: number for number, word in enumerate(words)}
        self._others = [*({"definition": feature} for feature in fields["features"]), *fields.get("others", ())]
        self._first_other, self._max_words = len(words), fields.get("max_words")
        if self._max_words is not None and self._max_words < 1:
            raise ValueError(f"max_words is {self._max_words}")
        weights, bias = weights_and_bias(fields, len(words) + len(self._others))
        if not math.isfinite(strength := fields["calibration"]["strength"]):
            raise ValueError(f"its strength is {strength}")
        self.weights, self.bias = strength * weights, strength * bias

    @classmethod
    def saved_in(cls, folder: Path, labels: int, columns: int) -> Discount | None:
        if not (path := folder / DISCOUNT_FILE).exists():
            return None
        try:
            if (version := (fields := read_json(path))["format_version"]) not in (OF_THE_RULE, OF_A_SUBTRACTION):
                raise ValueError(f"no release wrote the format_version {version!r}")
            discount = cls(fields)
            if (found := (len(discount.bias), len(fields["words"]))) != (labels, columns):
                raise ValueError(f"it is for {found[0]} labels and {found[1]} text column(s), unlike its model")
            discount.logits(Texts([["a"]] * columns))
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            raise PessimixError(f"{path} is damaged ({error}). Copy the model again.") from error
        return discount

    def to_json(self) -> dict[str, Any]:
        return {"discount": self.fields}

    def logits(self, texts: Texts) -> np.ndarray:
        """(rows, labels)."""
        held = (self._held_by([_words(text)[: self._max_words] for text in row]) for row in texts.rows)
        return np.array([self.weights[numbers].sum(0) for numbers in held]).reshape(-1, len(self.bias)) + self.bias

    def _held_by(self, row: Sequence[Sequence[str]]) -> list[int]:
        words = {(segment, word) for segment, text in enumerate(row) for word in text}
        numbers = sorted(self._word_numbers[word] for word in words if word in self._word_numbers)
        spaced, measures = list(map(_spaced, row)), _measures(row)
        others = enumerate(self._others, self._first_other)
        return numbers + [number for number, cue in others if _holds(cue, spaced, measures)]


def _holds(cue: Mapping[str, Any], spaced: Sequence[str], measures: Mapping[str, float]) -> bool:
    if "any_of" in cue:
        texts = spaced if cue["segment"] is None else [spaced[cue["segment"]]]
        return any(_phrase(phrase) in text for text in texts for phrase in cue["any_of"])
    if "trigger" in cue:
        parts = zip(spaced, cue["trigger"], strict=False)
        return all(_has_all(text, phrases, cue.get("ordered", False)) for text, phrases in parts)
    band = cue["definition"]
    return bool(band.get("low", 0) <= measures[band["measure"]] <= (math.inf if band["high"] is None else band["high"]))


def _has_all(text: str, phrases: Sequence[str], ordered: bool) -> bool:
    start = 0
    for phrase in map(_phrase, phrases):
        if (found := text.find(phrase, start)) < 0:
            return False
        start = found + len(phrase) - 1 if ordered else 0
    return True


def _measures(row: Sequence[Sequence[str]]) -> dict[str, float]:
    content = [[word for word in text if word[0].isalnum()] for text in row]
    measures: dict[str, float] = dict(zip(("length_a", "length_b"), map(len, content), strict=False))
    if len(row) == 2:
        measures["overlap"] = len(set(content[1]) & set(row[0])) / max(len(set(content[1])), 1)
    return measures


def _words(text: str) -> list[str]:
    chunks = unicodedata.normalize("NFC", text.casefold()).replace("’", "'").split()
    return [word for chunk in chunks for word in _WORD.findall(chunk)]


def _spaced(words: Sequence[str]) -> str:
    """With a space at each end too, so that one such text is found in another only as whole words."""
    return f" {' '.join(words)} "


@cache
def _phrase(phrase: str) -> str:
    return _spaced(_words(phrase))
