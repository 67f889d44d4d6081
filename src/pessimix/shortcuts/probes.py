"""Editing rows to see what a cue does to a predictor, beside the same edit with other words that are as common.

A probe needs no counter-examples, so it reaches rare words, and it shows cause where they show association.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from pessimix.cues.edits import delete, insert, joined, rewrite
from pessimix.cues.kinds import AnyWord, Cue
from pessimix.cues.texts import Row, Texts
from pessimix.cues.words import normalize, occurrences, word_spans, words
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.candidates import Effects

MIN_ROWS = 10
CONTROLS = 3  # for each row. Their median counts, since a control word may itself be a cue
CONTROL_POOL = 30  # the words nearest in frequency, from which those are drawn

Words = list[tuple[int, str]]  # phrases, each with the segment that it goes in


class Trial(NamedTuple):
    before: Row
    after: Row
    controls: list[Row]


class Prober:
    """Cues share rows and control words where they can, and the predictor is asked about each text once."""

    def __init__(self, predictor: Predictor, texts: Texts, seed: int) -> None:
        self.predictor, self.seed = predictor, seed
        self.texts = Texts.from_rows(dict.fromkeys(texts.rows))
        self.order = np.random.default_rng(seed).permutation(len(self.texts))
        self._answers: dict[Row, np.ndarray] = {}
        self._spelling, self._pool = cache(self._find_spelling), cache(self._find_pool)
        self._shuffled = lru_cache(maxsize=8)(self._shuffle)

    def probe(self, cue: Cue, peers: Cue | None, rows: int, deleted_rows: int) -> dict[str, Effects]:
        """Each probe that has enough rows. `peers` is the list that the cue is one word of."""
        trials = {
            "insert": islice(self._insertions(cue), rows),
            "delete": islice(self._deletions(cue), deleted_rows),
            "swap": islice(self._swaps(cue, peers), rows if peers else 0),
        }
        usable = {kind: some for kind, found in trials.items() if len(some := list(found)) >= MIN_ROWS}
        return {kind: self._measure(some, -1 if kind == "delete" else 1) for kind, some in usable.items()}

    def _insertions(self, cue: Cue) -> Iterator[Trial]:
        def with_words(number: int, added: Words) -> Row:
            row, generator = list(self.texts.rows[number]), self._generator(number)
            for segment, phrase in added:
                row[segment] = insert(row[segment], self._spelling(segment, phrase), generator.random())
            return tuple(row)

        for turn, number in enumerate(self._shuffled(cue, holding=False)):
            added = self._words_of(cue, turn)
            if controls := [with_words(number, other) for other in self._controls(added, cue, number)]:
                yield Trial(self.texts.rows[number], with_words(number, added), controls)

    def _deletions(self, cue: Cue) -> Iterator[Trial]:
        for number in self._shuffled(cue, holding=True):
            row, control = self.texts.rows[number], []
            for segment, text in enumerate(row):
                own, counts = occurrences(text, cue.phrases(segment)), self.texts.indexes[segment].word_counts
                spans = word_spans(text)
                frequency = {span: math.log(counts.get(normalize(text[slice(*span)]), 1)) for span in spans}
                others = [span for span in spans if not any(start <= span[0] < end for start, end in own)]
                rarest = min((frequency[span] for span in spans if span not in others), default=0)
                if (wanted := len(spans) - len(others)) > len(others):
                    break
                control.append(rewrite(text, sorted(sorted(others, key=lambda s: abs(frequency[s] - rarest))[:wanted])))
            else:
                after = tuple(delete(text, cue.phrases(segment)) for segment, text in enumerate(row))
                yield Trial(row, after, [tuple(control)])

    def _swaps(self, cue: Cue, peers: Cue | None) -> Iterator[Trial]:
        def swapped(row: Row, new: Words) -> Row:
            spelled = self._spelling(*new[0])
            return tuple(rewrite(text, occurrences(text, old(n)), spelled) for n, text in enumerate(row))

        assert peers
        old: Callable[[int], Sequence[str]] = peers.phrases
        new, own = self._words_of(cue, 0), set(cue.rows(self.texts).tolist())
        for number in self._shuffled(peers, holding=True):
            row = self.texts.rows[number]
            if number not in own and (
                controls := [swapped(row, other) for other in self._controls(new, peers, number)]
            ):
                yield Trial(row, swapped(row, new), controls)

    def _measure(self, trials: list[Trial], sign: int) -> Effects:
        asked = dict.fromkeys(row for trial in trials for row in (trial.before, trial.after, *trial.controls))
        if new := [row for row in asked if row not in self._answers]:
            self._answers.update(zip(new, self.predictor.probabilities(Texts.from_rows(new)), strict=True))
        before, after = (np.array([self._answers[trial[side]] for trial in trials]) for side in (0, 1))  # type: ignore[index]
        control = np.array([np.median([self._answers[row] for row in trial.controls], axis=0) for trial in trials])
        change, effect = sign * (after - before), sign * (after - control)  # each (rows, labels)
        figures = (change.mean(0), _standard_error(change), effect.mean(0), _standard_error(effect))
        return Effects(len(trials), *(figure.round(6).tolist() for figure in figures))

    def _shuffle(self, cue: Cue, holding: bool) -> list[int]:
        return self.order[np.isin(self.order, cue.rows(self.texts)) == holding].tolist()

    def _generator(self, *key: object) -> random.Random:
        return random.Random(repr([self.seed, *key]))

    def _words_of(self, cue: Cue, turn: int) -> Words:
        """What makes a row hold the cue. A list's words take turns, each in the text where it is commonest."""
        places = [segment for segment in range(len(self.texts.segments)) if cue.phrases(segment)]
        if not isinstance(cue, AnyWord):
            return [(segment, phrase) for segment in places for phrase in cue.phrases(segment)]
        phrase = self._generator("turns").sample(cue.words, len(cue.words))[turn % len(cue.words)]
        return [(max(places[::-1], key=lambda segment: len(self.texts.indexes[segment].rows(phrase))), phrase)]

    def _controls(self, added: Words, cue: Cue, number: int) -> list[Words]:
        """Alternatives to these phrases, with as many words, each about as common as the word that it stands for."""

        def others(segment: int, word: str, place: int) -> list[str]:
            band = self.texts.indexes[segment].word_counts.get(word, 1).bit_length()
            pool = self._pool(segment, band)
            drawn = self._generator(number, band, place).sample(pool, len(pool))
            return [other for other in drawn if other not in own][:CONTROLS]

        own = cue.vocabulary
        alternatives = [
            [(segment, joined(choice)) for choice in zip(*choices, strict=False)]
            for count, (segment, phrase) in enumerate(added)
            for choices in [[others(segment, word, count + place) for place, word in enumerate(words(phrase))]]
        ]
        return list(map(list, zip(*alternatives, strict=False)))

    def _find_pool(self, segment: int, band: int) -> list[str]:
        counts = list(self.texts.indexes[segment].word_counts.items())
        self._generator("pool").shuffle(counts)
        counts.sort(key=lambda pair: abs(pair[1].bit_length() - band))
        return [word for word, _ in counts if word[0].isalnum()][:CONTROL_POOL]

    def _find_spelling(self, segment: int, phrase: str) -> str:
        """As the rows mostly write it, since a model may tell "Muslim" from "muslim"."""
        texts = (self.texts.segments[segment][row] for row in self.texts.indexes[segment].rows(phrase)[:MIN_ROWS])
        found = Counter(text[start:end] for text in texts for start, end in occurrences(text, [phrase]))
        return max(found, key=found.__getitem__, default=phrase)


def _standard_error(values: np.ndarray) -> np.ndarray:
    return values.std(0, ddof=1) / math.sqrt(len(values))
