"""Rows cut into pieces for display."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.candidates import SearchedRow
from pessimix.shortcuts.findings import Excerpt, Finding, Piece
from pessimix.shortcuts.sides import rows_named

SHOWN, SOURCES_SHOWN = 4, 2
VALUES_SHOWN, SORTED_SHOWN = 4, 12
LONGEST_PLAIN_PIECE = 400


def source_excerpt(row: SearchedRow) -> Excerpt:
    """A row that the candidate was found in."""
    largest = max(abs(word[3]) for word in row.words) or 1
    segments = [
        _pieces(text, [(a, b, round(s / largest, 2), kept) for n, a, b, s, kept in row.words if n == number])
        for number, text in enumerate(row.texts)
    ]
    return Excerpt(None, row.gold, row.label, segments)


def misled_excerpts(sets: list[AnsweredSet], rows: list[np.ndarray], cue: Cue, label: int) -> list[Excerpt]:
    """The first counter-examples on which the model answered the cue's label, OOD rows first. With none, any rows."""
    found: list[Excerpt] = []
    for each, held in zip(sets[::-1], rows[::-1], strict=True):
        counter = each.counter_examples(held, label)
        found += [_excerpt(each, row, cue) for row in counter[each.answers[counter] == label][: SHOWN - len(found)]]
    return found or list(islice(_holding(sets, rows, cue), SHOWN))


def sorted_excerpts(answered: AnsweredSet, finding: Finding) -> list[Excerpt]:
    """Rows drawn at random from each of its commonest values, by which to judge what the cue took."""
    cue = finding.cue
    values, order = cue.values(answered.texts), np.random.default_rng(0).permutation(len(answered.gold))
    counts = np.bincount(values)
    shown = (
        np.argsort(-counts, kind="stable")[: min(VALUES_SHOWN, np.count_nonzero(counts))] if cue.many_valued else [1, 0]
    )
    return [
        replace(
            _excerpt(answered, row, cue), value=f"{counts[value]:,} rows {rows_named(finding, value, answered.texts)}"
        )
        for value in shown
        for row in order[values[order] == value][: SORTED_SHOWN // len(shown)]
    ]


def _holding(sets: list[AnsweredSet], rows: list[np.ndarray], cue: Cue) -> Iterator[Excerpt]:
    return (_excerpt(each, row, cue) for each, held in zip(sets, rows, strict=True) for row in held)


def _excerpt(answered: AnsweredSet, row: int, cue: Cue) -> Excerpt:
    names, texts = answered.label_map, answered.texts.rows[row]
    segments = [marked_pieces(text, number, [cue]) for number, text in enumerate(texts)]
    return Excerpt(answered.name, names.labels[answered.gold[row]], names.model_labels[answered.answers[row]], segments)


def marked_pieces(text: str, segment: int, cues: Iterable[Cue]) -> list[Piece]:
    return _pieces(text, sorted((*span, 0, True) for cue in cues for span in cue.spans(text, segment)))


def _pieces(text: str, marks: Iterable[tuple[int, int, float, bool]]) -> list[Piece]:
    pieces: list[Piece] = []
    done = 0
    for start, end, score, in_cue in marks:
        pieces += [(_shorten(text[done:start]), 0, False), (text[max(done, start) : end], score, in_cue)]
        done = max(done, end)
    return [piece for piece in [*pieces, (_shorten(text[done:]), 0, False)] if piece[0]]


def _shorten(text: str) -> str:
    half = LONGEST_PLAIN_PIECE // 2
    return text if len(text) <= LONGEST_PLAIN_PIECE else f"{text[:half]} […] {text[-half:]}"
