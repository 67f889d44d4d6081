"""The words that travel with a word, as the rest of a header or a byline does."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from pessimix.cues.words import normalize, word_spans
from pessimix.scanning.sample import Sample

ROWS_READ = 30
NEARLY_ALWAYS = 0.75  # of the rows that hold the word
SAME_ROWS = 0.5  # of those that hold either
LONGEST_PHRASE = 100  # words


def companions(sample: Sample, lead: str, segment: int) -> tuple[str, ...]:
    """Whole phrases, as they are written, that stand in much the same rows as the lead does. One of them holds it."""
    index = sample.texts.indexes[segment]
    holders = index.rows(lead)
    texts = [sample.texts.segments[segment][row] for row in holders[sample.finding[holders]][:ROWS_READ]]
    spans = list(map(word_spans, texts))
    rows = [[normalize(text[start:end]) for start, end in found] for text, found in zip(texts, spans, strict=True)]
    counts = Counter(chain.from_iterable({*row, *pairwise(row)} for row in rows))
    common = {item for item, count in counts.items() if count >= NEARLY_ALWAYS * len(rows)}

    written: dict[tuple[str, ...], str] = {}
    recurring: Counter[tuple[str, ...]] = Counter()
    for text, found, row in zip(texts, spans, rows, strict=True):
        runs = {tuple(row[start:end]): text[found[start][0] : found[end - 1][1]] for start, end in _runs(row, common)}
        written |= {run: run[0] if len(run) == 1 else " ".join(phrase.split()) for run, phrase in runs.items()}
        recurring.update(runs.keys())
    phrases = [written[run] for run, count in recurring.items() if count >= SAME_ROWS * len(rows)]
    kept = [phrase for phrase in phrases if _share_in_both(index.rows(phrase), holders) >= SAME_ROWS]
    has_lead = any(f" {lead} " in f" {' '.join(run)} " for run, phrase in written.items() if phrase in kept)
    return tuple(kept if has_lead else [lead, *kept])


def _runs(row: list[str], common: set[Sequence[str]]) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for place, word in enumerate(row):
        if place and (row[place - 1], word) in common and place - runs[-1][0] < LONGEST_PHRASE:
            runs[-1] = runs[-1][0], place + 1
        elif word in common:
            runs.append((place, place + 1))
    return runs


def _share_in_both(first: np.ndarray, second: np.ndarray) -> float:
    both = len(np.intersect1d(first, second, assume_unique=True))
    return both / (len(first) + len(second) - both)
