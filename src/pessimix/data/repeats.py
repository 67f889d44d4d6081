"""Finding the texts that repeat one another, exactly or nearly, in linear time.

Case, punctuation, links and handles are ignored. Texts of five words or more may also differ by one word, and long ones
by one word in ten. That is measured on pairs of neighbouring words, since unrelated texts can share a small vocabulary.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import regex

_ALONE = r"\p{Line_Break=ID}\p{Line_Break=SA}\p{So}"  # scripts without spaces, and emoji
_WORD = regex.compile(rf"[^\W{_ALONE}]+|[{_ALONE}]")
_ADDRESS = regex.compile(r"https?://\S+|@\w+")

# One changed word breaks two pairs.
FEWEST_SHARED, ALWAYS_BROKEN, SHARE_BROKEN = 4, 2, 0.2
# MinHash proposes the texts to compare. It misses about 1 in 25 of the least alike repeats, and hardly any others.
BANDS, HASHES_PER_BAND = 24, 3


def repeat_numbers(segments: Sequence[Sequence[str]]) -> np.ndarray:
    """A number for each row, from 0, that repeats share. No row's number depends on the rows after it.

    `segments` has one list of texts or, for pairs, two.
    """
    numbers = np.zeros(len(segments[0]), int)
    for texts in segments:
        numbers = pd.factorize(numbers * len(numbers) + _originals(texts))[0]
    return numbers


def _originals(texts: Sequence[str]) -> np.ndarray:
    """Each text is compared with an original and never with a repeat, so that no chain joins unlike texts."""
    plain: dict[str, int] = {}
    numbers = np.array([plain.setdefault(_plain(text), len(plain)) for text in texts], int)
    if len(plain) < 2:
        return numbers
    pairs, starts = _word_pairs(list(plain))
    originals = list(range(len(plain)))

    @lru_cache(maxsize=1024)
    def pairs_of(number: int) -> set[int]:
        return set(pairs[starts[number] : starts[number + 1]].tolist())

    proposed = np.column_stack(list(_first_in_each_band(pairs, starts[:-1])))
    for number in np.flatnonzero(proposed.min(1) < originals).tolist():
        earlier = sorted({originals[other] for other in proposed[number].tolist()} - {number})
        originals[number] = next((other for other in earlier if _is_near(pairs_of(number), pairs_of(other))), number)
    return np.array(originals)[numbers]


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(_ADDRESS.sub(" ", text.casefold()))) or text.strip()


def _word_pairs(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each pair of neighbours, a text's two ends among them, and where each text's pairs start."""
    known = {"": 0}
    stream = (known.setdefault(word, len(known)) for text in (*texts, "") for word in ("", *text.split()))
    words = np.fromiter(stream, np.int64)
    return pd.util.hash_array(words[:-1] << 32 | words[1:]), np.flatnonzero(words == 0)


def _first_in_each_band(pairs: np.ndarray, starts: np.ndarray) -> Iterator[np.ndarray]:
    """For each text, the first that has the same least hashes."""
    for factors in np.random.default_rng(0).integers(2**64, size=(BANDS, HASHES_PER_BAND), dtype=np.uint64) | 1:
        keys = np.bitwise_xor.reduce([np.minimum.reduceat(pairs * factor, starts) for factor in factors])
        _, first, buckets = np.unique(keys, return_index=True, return_inverse=True)
        yield first[buckets]


def _is_near(first: set[int], second: set[int]) -> bool:
    shared, longer = len(first & second), max(len(first), len(second))
    return shared >= FEWEST_SHARED and longer - shared <= max(ALWAYS_BROKEN, SHARE_BROKEN * longer)
