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
ROOM, LITTLE_ROOM = 500, 160  # about that many characters of a text are quoted
READABLE_LENGTH = 15  # words
GAP = " […] "


def source_excerpt(row: SearchedRow) -> Excerpt:
    """A row that the candidate was found in."""
    largest = max(abs(word[3]) for word in row.words) or 1
    segments = [
        _pieces(text, [(a, b, round(s / largest, 2), kept) for n, a, b, s, kept in row.words if n == number])
        for number, text in enumerate(row.texts)
    ]
    return Excerpt(None, row.gold, row.label, segments)


def excerpts_of(finding: Finding, sets: list[AnsweredSet], rows: list[np.ndarray], label: int) -> list[Excerpt]:
    """Rows that hold the cue. Thousands of words are not relied on, so each of those gets little."""
    cue = finding.cue
    misled = [_misled(each, held, label) for each, held in zip(sets, rows, strict=True)]
    if not finding.relied_on and (finding.part_of or not finding.is_whole):
        others = [np.setdiff1d(held, wrong, assume_unique=True) for held, wrong in zip(rows, misled, strict=True)]
        return [*islice(_most_readable(sets, misled, cue), 1), *islice(_most_readable(sets, others, cue), 1)]
    shown = misled if any(map(len, misled)) else rows
    # From each file in turn, and first from the one from elsewhere.
    places = ((n, place) for place in range(SHOWN) for n in reversed(range(len(sets))) if place < len(shown[n]))
    quoted = (_excerpt(sets[n], shown[n][place], cue, ROOM) for n, place in places)
    is_sorted = finding.is_whole and finding.stakes and not cue.can_edit
    return [*islice(quoted, SHOWN), *(_sorted_excerpts(sets[0], finding) if is_sorted else ())]


def marked_pieces(text: str, segment: int, cues: Iterable[Cue]) -> list[Piece]:
    return _pieces(text, sorted((*span, 0, True) for cue in cues for span in cue.spans(text, segment)))


def _misled(answered: AnsweredSet, held: np.ndarray, label: int) -> np.ndarray:
    counter = answered.counter_examples(held, label)
    return counter[answered.answers[counter] == label]


def _most_readable(sets: list[AnsweredSet], rows: list[np.ndarray], cue: Cue) -> Iterator[Excerpt]:
    """Many words then share a row, which the page holds once."""
    for each, some in zip(sets, rows, strict=True):
        if len(some):
            row = some[np.abs(each.texts.measures["length_a"][some] - READABLE_LENGTH).argmin()]
            yield _excerpt(each, row, cue, LITTLE_ROOM)


def _sorted_excerpts(answered: AnsweredSet, finding: Finding) -> list[Excerpt]:
    """Rows drawn at random from each of its commonest values, by which to judge what the cue took."""
    cue = finding.cue
    values, order = cue.values(answered.texts), np.random.default_rng(0).permutation(len(answered.gold))
    counts = np.bincount(values)
    shown = (
        np.argsort(-counts, kind="stable")[: min(VALUES_SHOWN, np.count_nonzero(counts))] if cue.many_valued else [1, 0]
    )
    return [
        replace(
            _excerpt(answered, row, cue, ROOM),
            value=f"{counts[value]:,} rows {rows_named(finding, value, answered.texts)}",
        )
        for value in shown
        for row in order[values[order] == value][: SORTED_SHOWN // len(shown)]
    ]


def _excerpt(answered: AnsweredSet, row: int, cue: Cue, room: int) -> Excerpt:
    segments = [_cut(marked_pieces(text, n, [cue]), room) for n, text in enumerate(answered.texts.rows[row])]
    return Excerpt(answered.name, answered.label_map.labels[answered.gold[row]], answered.said(row), segments)


def _pieces(text: str, marks: Iterable[tuple[int, int, float, bool]]) -> list[Piece]:
    pieces: list[Piece] = []
    done = 0
    for start, end, score, in_cue in marks:
        pieces += [(_shorten(text[done:start]), 0, False), (text[max(done, start) : end], score, in_cue)]
        done = max(done, end)
    return [piece for piece in [*pieces, (_shorten(text[done:]), 0, False)] if piece[0]]


def _cut(pieces: list[Piece], room: int) -> list[Piece]:
    """The first place where the cue stands is always kept."""
    if sum(len(piece[0]) for piece in pieces) <= room:
        return pieces
    kept: list[Piece] = []
    for text, score, in_cue in pieces:
        if sum(len(piece[0]) for piece in kept) > room:
            return [*kept, (GAP.rstrip(), 0, False)]
        kept.append((_shorten(text, room // 2 if len(pieces) > 1 else room), score, in_cue))
    return kept


def _shorten(text: str, longest: int = LONGEST_PLAIN_PIECE) -> str:
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}{GAP}{text[-half:]}"
