"""Rows cut into pieces for display, each as [text, attribution from -1 to 1, whether it is in the trigger]."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pessimix.shortcuts.corpus import Tally
from pessimix.text.words import occurrences

SHOWN = 2
LONGEST_PLAIN_PIECE = 400


def source_example(example: dict[str, Any]) -> dict[str, Any]:
    """A row that the pattern was found in."""
    largest = max(abs(word[3]) for word in example["words"]) or 1
    segments = [
        _pieces(text, [(a, b, round(s / largest, 2), kept) for n, a, b, s, kept in example["words"] if n == number])
        for number, text in enumerate(example["texts"])
    ]
    return {"corpus": None, "gold": example["gold"], "predicted": example["label"], "segments": segments}


def misled_examples(
    tallies: list[Tally], rows: list[np.ndarray], label: int, name: str, trigger: list[list[str]]
) -> list[dict[str, Any]]:
    """The first counter-examples on which the model answered the pattern's label, OOD rows first."""
    found: list[dict[str, Any]] = []
    for tally, held in zip(tallies[::-1], rows[::-1], strict=True):
        counter = tally.counter_examples(held, label)
        for row in counter[tally.predicted[counter] == label][: SHOWN - len(found)]:
            segments = [
                _pieces(texts[row], [(*span, 0, True) for span in occurrences(texts[row], part)])
                for texts, part in zip(tally.segments, trigger, strict=False)
            ]
            gold = tally.classes[tally.gold[row]]
            found.append({"corpus": tally.name, "gold": gold, "predicted": name, "segments": segments})
    return found


def _pieces(text: str, marks: Iterable[tuple[int, int, float, bool]]) -> list[list[Any]]:
    pieces, done = [], 0
    for start, end, score, in_trigger in marks:
        pieces += [[_shorten(text[done:start]), 0, False], [text[max(done, start) : end], score, in_trigger]]
        done = max(done, end)
    return [piece for piece in [*pieces, [_shorten(text[done:]), 0, False]] if piece[0]]


def _shorten(text: str) -> str:
    half = LONGEST_PLAIN_PIECE // 2
    return text if len(text) <= LONGEST_PLAIN_PIECE else f"{text[:half]} […] {text[-half:]}"
