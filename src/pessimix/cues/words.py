"""What counts as a word. Mining, matching, the features and the budgeted rule all use this one definition."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

import regex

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


def occurrences(text: str, wanted: Iterable[str]) -> list[tuple[int, int]]:
    """The spans at which any of these words or phrases stands in the text."""
    spans, phrases = word_spans(text), _by_first_word(tuple(wanted))
    found = [normalize(text[start:end]) for start, end in spans]
    return sorted(
        (spans[place][0], spans[place + len(parts) - 1][1])
        for place, word in enumerate(found)
        for parts in phrases.get(word, ())
        if tuple(found[place : place + len(parts)]) == parts
    )


@lru_cache(maxsize=256)  # a list of hundreds of words is looked for in row after row
def _by_first_word(phrases: tuple[str, ...]) -> dict[str, set[tuple[str, ...]]]:
    table: dict[str, set[tuple[str, ...]]] = {}
    for parts in filter(None, map(words, phrases)):
        table.setdefault(parts[0], set()).add(tuple(parts))
    return table


def first_words(text: str, count: int) -> str:
    """The text up to the end of that many words."""
    past = next(islice(WORD.finditer(text), count, None), None) if len(text) > count else None
    return text[: past.start()] if past else text
