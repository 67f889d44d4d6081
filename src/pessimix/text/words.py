"""What counts as a word. Mining, matching, the features and the budgeted rule all use this one definition."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING

import regex

if TYPE_CHECKING:
    import pandas as pd

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTERS = rf"[^\W{_UNSPACED}]+"
# A run of letters ("didn't" is one), or else one visible character: a mark, an emoji, a kanji.
WORD = regex.compile(rf"{_LETTERS}(?:['’]{_LETTERS})*|(?![\s\x1c-\x1f])\X")


def normalize(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold()).replace("’", "'")


def words(text: str) -> list[str]:
    return WORD.findall(normalize(text))


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word starts and ends in the text as it was written."""
    return [found.span() for found in WORD.finditer(text)]


def occurrences(text: str, wanted: list[str]) -> list[tuple[int, int]]:
    """The spans at which any of a trigger's words stands in the text."""
    spans = word_spans(text)
    found = [normalize(text[start:end]) for start, end in spans]
    return sorted(
        (spans[place][0], spans[place + len(parts) - 1][1])
        for parts in map(words, set(wanted))
        for place in range(len(found))
        if found[place : place + len(parts)] == parts
    )


def segments_of(table: pd.DataFrame) -> list[list[str]]:
    """One list of texts for each segment."""
    return [table[column].tolist() for column in ("text_a", "text_b") if column in table]
