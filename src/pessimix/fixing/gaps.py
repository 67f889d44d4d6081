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


class Usage:
    """How often some texts have each gap, and how many of each label's hold each word."""

    def __init__(self, texts: Sequence[str], gold: np.ndarray, labels: int) -> None:
        self.rows = np.bincount(gold, minlength=labels)
        self.gaps: Counter[Gap] = Counter()
        self._holders: list[Counter[str]] = [Counter() for _ in range(labels)]
        for found, label in zip(map(words, texts), gold.tolist(), strict=True):
            self._holders[label].update(set(found))
            self.gaps.update(pairwise(["", *found, ""]))

    def holders(self, word: str) -> np.ndarray:
        return np.array([counts[word] for counts in self._holders])


class Gaps:
    """Which neighbours must be deleted with a cue's words, learned from one segment of the training rows.

    `usage` is that of all these texts, which every cue shares. The rows without the cue are the yardstick.
    """

    def __init__(self, texts: Sequence[str], gold: np.ndarray, spans: Mapping[int, list[Span]], usage: Usage) -> None:
        held = [row for row, found in spans.items() if found]
        self._all, self._own = usage, Usage([texts[row] for row in held], gold[held], len(usage.rows))
        self._taken_side: dict[Gap, int] = {}
        for _ in range(MOST_NEIGHBOURS):
            left = Counter(
                _gap(texts[row], span)[0] for row, found in spans.items() for span in self.widen(texts[row], found)
            )
            natural = {gap: self._all.gaps[gap] - self._own.gaps[gap] for gap in left}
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
        holders, rows = self._all.holders(word) - self._own.holders(word), self._all.rows - self._own.rows
        if not word.isalpha() or holders.sum() < LEAST_ROWS:
            return False
        return bool(np.abs(holders / holders.sum() - rows / rows.sum()).max() < SAYS_LITTLE)


def _gap(text: str, span: Span) -> tuple[Gap, list[Span]]:
    """Also the span with the word before it, and with the word after it."""
    (start, end), spans = span, word_spans(text)
    before = next((each for each in reversed(spans) if each[1] <= start), (start, start))
    after = next((each for each in spans if each[0] >= end), (end, end))
    gap = normalize(text[slice(*before)]), normalize(text[slice(*after)])
    return gap, [(before[0], end), (start, after[1])]
