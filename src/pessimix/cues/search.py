"""Searching with a user's regular expression, which is given only so much time and memory."""

import time
from functools import lru_cache

import regex

from pessimix.cues.words import Span
from pessimix.errors import PessimixError
from pessimix.names import shorten

LONGEST_PATTERN = 5_000  # characters
LARGEST_UNROLLED = 100_000  # the `regex` module writes out a{1000} as a thousand letters, and has no limit of its own
# A pattern may take this long at once, and earns time back with each text. A sound one needs a hundredth of that.
MOST_SECONDS, SECONDS_FOR_A_TEXT, SECONDS_FOR_A_CHARACTER = 2.0, 1e-4, 5e-6
_PIECE = regex.compile(r"\{(?<count>\d+)(?:,\d*)?\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|.", regex.DOTALL)


class Search:
    """So all of a run's searches take time in proportion to its texts, however they are spread over calls."""

    def __init__(self, pattern: str) -> None:
        if len(pattern) > LONGEST_PATTERN:
            raise ValueError(f"pattern: it may have at most {LONGEST_PATTERN:,} characters")
        if _unrolled_size(pattern) > LARGEST_UNROLLED:
            raise ValueError("pattern: its repeats are too large, or nested too deep")
        try:
            self._compiled = regex.compile(pattern)
        except (regex.error, RecursionError, OverflowError, KeyError) as error:
            raise ValueError(f"pattern: it is not a regular expression ({error})") from None
        self._seconds = MOST_SECONDS

    def spans(self, text: str, first_only: bool = False) -> list[Span]:
        """Of the matches that are not empty."""
        allowed = min(MOST_SECONDS, self._seconds + SECONDS_FOR_A_TEXT + SECONDS_FOR_A_CHARACTER * len(text))
        found, start = [], time.thread_time()
        try:
            for match in self._compiled.finditer(text, timeout=max(allowed, 0)):
                if match.end() > match.start():
                    found.append(match.span())
                    if first_only:
                        break
            if (left := allowed - (time.thread_time() - start)) < 0:
                raise TimeoutError
        except (TimeoutError, MemoryError):
            self._seconds = MOST_SECONDS  # a server goes on to other requests
            raise PessimixError(
                f"The pattern {shorten(self._compiled.pattern, 80)} takes too long, and was stopped. The usual cause "
                "is a repeat inside a repeat, as in (a|aa)+, or a needless .* at the start. Make it simpler."
            ) from None
        self._seconds = left
        return sorted(found)


search_for = lru_cache(maxsize=None)(Search)


def _unrolled_size(pattern: str) -> int:
    sizes, last = [0], 0  # of each group that is open, and of the last thing that could be repeated
    for piece in _PIECE.finditer("".join(pattern.split())):
        if piece["count"] or piece[0] == "+":
            added = last * int(piece["count"] or 1)
            sizes[-1], last = sizes[-1] + added, last + added
        elif piece[0] == "(":
            sizes.append(last := 0)
        else:
            last = sizes.pop() if piece[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)
