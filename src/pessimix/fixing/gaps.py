"""The gap that a deleted word leaves can give it away: only "crashes on Android." becomes "crashes on."."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from pessimix.cues.words import Span, normalize, word_spans, words

LEAST_ROWS = 10
MOST_NEIGHBOURS = 2  # "on the Android"
SAYS_LITTLE = 0.1  # the most that a neighbour may move a label's share

Gap = tuple[str, str]  # the words before and after it, with "" at an end of the text


class Gaps:
    """Which neighbours must be deleted with a cue's words, learned from one segment of the training rows."""

    def __init__(self, texts: Sequence[str], gold: np.ndarray, spans: Mapping[int, list[Span]]) -> None:
        others = [row for row in range(len(texts)) if not spans.get(row)]
        self._label_rows = np.bincount(gold[others])
        self._holders: list[Counter[str]] = [Counter() for _ in self._label_rows]
        natural: Counter[Gap] = Counter()
        for row in others:
            found = words(texts[row])
            self._holders[gold[row]].update(set(found))
            natural.update(pairwise(["", *found, ""]))
        self._taken_side: dict[Gap, int] = {}
        for _ in range(MOST_NEIGHBOURS):
            left = Counter(
                _gap(texts[row], span)[0] for row, found in spans.items() for span in self.widen(texts[row], found)
            )
            for gap in (gap for gap, count in left.items() if count >= max(LEAST_ROWS, natural[gap])):
                if sides := [side for side, word in enumerate(gap) if self._says_little(word)]:
                    self._taken_side[gap] = sides[0]

    def widen(self, text: str, spans: list[Span]) -> list[Span]:
        return sorted(self._widen(text, span) for span in spans) if self._taken_side else spans

    def _widen(self, text: str, span: Span) -> Span:
        for _ in range(MOST_NEIGHBOURS):
            gap, wider = _gap(text, span)
            if gap in self._taken_side:
                span = wider[self._taken_side[gap]]
        return span

    def _says_little(self, word: str) -> bool:
        """A word that tells of the label by itself may be a fair cue, so it stays in its row."""
        holders = np.array([counts[word] for counts in self._holders])
        if not word.isalpha() or holders.sum() < LEAST_ROWS:
            return False
        return bool(np.abs(holders / holders.sum() - self._label_rows / self._label_rows.sum()).max() < SAYS_LITTLE)


def _gap(text: str, span: Span) -> tuple[Gap, list[Span]]:
    """Also the span with the word before it, and with the word after it."""
    (start, end), spans = span, word_spans(text)
    before = next((each for each in reversed(spans) if each[1] <= start), (start, start))
    after = next((each for each in spans if each[0] >= end), (end, end))
    gap = normalize(text[slice(*before)]), normalize(text[slice(*after)])
    return gap, [(before[0], end), (start, after[1])]
