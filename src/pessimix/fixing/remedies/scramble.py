"""For words: in every epoch, take them out of each row and put them into another, so that they say nothing."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice

import numpy as np

from pessimix.cues import edits
from pessimix.cues.kinds import AnyWord, Cue
from pessimix.cues.texts import Texts
from pessimix.cues.words import occurrences
from pessimix.fixing.gaps import Gaps
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Remedy

# A model unlearns a word only where it sees it, so a rare or absent one is also put into further rows.
LEAST_SHARE, LEAST_ROWS = 0.01, 30  # for each word
MOST_ADDED_SHARE = 0.5  # for all of them together

Phrases = list[tuple[int, str]]  # each with its segment


class Scramble(Remedy):
    name = "scramble"
    how = "In every epoch its words were deleted from their rows and inserted into random other rows."

    @staticmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        return cue.has_words

    def rewrite(self, rows: Rows, generator: np.random.Generator) -> Rows:
        segments, carried = self._take_out(rows.texts)
        count = len(rows.gold)
        moves = [
            *zip(generator.permutation(count).tolist(), carried, strict=True),
            *((int(generator.integers(count)), phrases) for phrases in self._further(rows.texts)),
        ]
        for row, phrases in moves:
            for segment, phrase in phrases:
                segments[segment][row] = edits.insert(segments[segment][row], phrase, generator.random())
        return replace(rows, texts=Texts(segments))

    def _take_out(self, texts: Texts) -> tuple[list[list[str]], list[Phrases]]:
        """The texts without the cues, and what each row lost, as it was spelled there."""
        segments = [list(part) for part in texts.segments]
        carried: list[Phrases] = [[] for _ in range(len(texts))]
        for segment, part in enumerate(segments):
            for row, found in self._spans(texts, segment).items():
                spans = self._gaps[segment].widen(part[row], found)
                carried[row] += [(segment, part[row][start:end]) for start, end in dict.fromkeys(spans)]
                part[row] = edits.rewrite(part[row], spans)
        return segments, carried

    def _spans(self, texts: Texts, segment: int) -> dict[int, list[edits.Span]]:
        wanted: dict[int, list[str]] = {}
        for cue in self._single_cues():
            for row in cue.rows(texts).tolist():
                wanted.setdefault(row, []).extend(cue.phrases(segment))
        return {row: occurrences(texts.segments[segment][row], phrases) for row, phrases in wanted.items()}

    @cached_property
    def _gaps(self) -> list[Gaps]:
        texts, gold = self.problem.train.texts, self.problem.train.gold
        return [Gaps(part, gold, self._spans(texts, segment)) for segment, part in enumerate(texts.segments)]

    def _further(self, texts: Texts) -> list[Phrases]:
        least = max(LEAST_ROWS, LEAST_SHARE * len(texts))
        lacking = {cue: max(0.0, least - len(cue.rows(texts))) for cue in self._single_cues()}
        scale = min(1, MOST_ADDED_SHARE * len(texts) / max(1, sum(lacking.values())))
        places = range(len(texts.segments))
        further: list[Phrases] = []
        for cue, count in lacking.items():
            phrases = [(segment, phrase) for segment in places for phrase in cue.phrases(segment)]
            # A word that counts in either text of a pair goes into each in turn.
            ways = [[phrase] for phrase in phrases] if isinstance(cue, AnyWord) else [phrases]
            further += islice(cycle(ways), math.ceil(scale * count))
        return further

    def _single_cues(self) -> list[Cue]:
        return list(dict.fromkeys(each for whole in self.cues.values() for each in whole.single_words() or [whole]))
