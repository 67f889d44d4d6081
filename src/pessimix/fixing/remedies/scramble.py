"""For words and matches: in every epoch, move them from each row to another, so that they say nothing."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice

import numpy as np

from pessimix.cues import edits
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Row, Texts
from pessimix.cues.words import words
from pessimix.fixing.gaps import Gaps, Usage
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Remedy, denies_a_pair

# A model unlearns a word only where it sees it, so a rare or absent one is also put into further rows.
LEAST_SHARE, LEAST_ROWS = 0.01, 30  # for each word
MOST_ADDED_SHARE = 0.5  # for all of them together
TRIED_ROWS, LEAST_WORDS_LEFT = 100, 3


class Scramble(Remedy):
    name = "scramble"
    how = "In every epoch its words were deleted from their rows and inserted into random other rows."

    @staticmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        return cue.can_edit

    @classmethod
    def is_meant_for(cls, cue: Cue, problem: Problem) -> bool:
        return cue.can_edit and not denies_a_pair(cue, problem) and (cue.has_words or _comes_away(cue, problem))

    def rewrite(self, rows: Rows, generator: np.random.Generator) -> Rows:
        edited, carried = self._take_out(rows.texts, generator.spawn(1)[0].random(len(rows.gold)) < self.strength)
        moves = [
            *zip(generator.permutation(len(edited)).tolist(), carried, strict=True),
            *((int(generator.integers(len(edited))), addition) for addition in self._further(rows.texts)),
        ]
        for row, addition in moves:
            edited[row] = edits.add(edited[row], addition, generator.random)
        return replace(rows, texts=rows.texts.with_rows(edited))

    def left_of(self, texts: Texts) -> list[Row]:
        """What stays in each row when the cues are moved."""
        return self._take_out(texts, np.ones(len(texts), bool))[0]

    def _take_out(self, texts: Texts, is_moved: np.ndarray) -> tuple[list[Row], list[edits.Addition]]:
        """The rows, the marked ones without the cues, and what each row lost, as it was spelled there."""
        segments = [list(part) for part in texts.segments]
        carried: list[edits.Addition] = [[] for _ in range(len(texts))]
        for segment, part in enumerate(segments):
            for row, found in self._spans(texts, segment).items():
                spans = self._gaps[segment].widen(part[row], found) if is_moved[row] else []
                carried[row] += [(segment, part[row][start:end]) for start, end in dict.fromkeys(spans)]
                part[row] = edits.rewrite(part[row], spans)
        return Texts(segments).rows, carried

    def _spans(self, texts: Texts, segment: int) -> dict[int, list[edits.Span]]:
        found: dict[int, set[edits.Span]] = {}
        for cue in self._single_cues():
            for row in cue.rows(texts).tolist():
                found.setdefault(row, set()).update(cue.spans(texts.segments[segment][row], segment))
        return {row: sorted(spans) for row, spans in found.items()}

    @cached_property
    def _gaps(self) -> list[Gaps]:
        texts, gold = self.problem.train.texts, self.problem.train.gold
        labels = len(self.problem.labels)
        usages = texts.remembered((Usage, gold.tobytes()), lambda: [Usage(it, gold, labels) for it in texts.segments])
        return [
            Gaps(part, gold, self._spans(texts, segment), usages[segment])
            for segment, part in enumerate(texts.segments)
        ]

    def _further(self, texts: Texts) -> list[edits.Addition]:
        least = max(LEAST_ROWS, LEAST_SHARE * len(texts))
        lacking = {cue: max(0.0, least - len(cue.rows(texts))) for cue in self._single_cues()}
        scale = self.strength * min(1, MOST_ADDED_SHARE * len(texts) / max(1, sum(lacking.values())))
        ways = {cue: cycle(cue.additions(len(texts.segments))) for cue in lacking}
        return [way for cue, count in lacking.items() for way in islice(ways[cue], math.ceil(scale * count))]

    def _single_cues(self) -> list[Cue]:
        return list(dict.fromkeys(each for whole in self.cues.values() for each in whole.members() or [whole]))


def _comes_away(cue: Cue, problem: Problem) -> bool:
    """Whether most of its rows lose it by an edit, and keep enough to be judged by. A pattern may match anything."""
    held = problem.train.texts.take(cue.rows(problem.train.texts)[:TRIED_ROWS].tolist())
    left = held.with_rows(map(cue.removed_from, held.rows))
    kept = np.array([len(words(" ".join(row))) for row in left.rows])
    return bool(2 * ((cue.values(left) == 0) & (kept >= LEAST_WORDS_LEFT)).sum() >= len(held))
