"""Editing rows to see what a cue does to a predictor, beside the same edit with other words that are as common.

A probe needs no counter-examples, so it reaches rare words, and it shows cause where they show association.
"""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from pessimix.cues.edits import Addition, add, joined, rewrite
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Row, Texts
from pessimix.cues.words import Span, normalize, occurrences, word_spans, words
from pessimix.data.repeats import repeat_numbers
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.candidates import Effects

MIN_ROWS = 10
CONTROL_POOL = 30  # the words nearest in frequency, from which controls are drawn
PASSAGE_WORDS, WIDEST_GAP = 3, 3  # that many of a list's entries, with at most this many words between, are a passage


class Trial(NamedTuple):
    number: int  # of the row
    after: Row
    controls: list[Row]


class Prober:
    """Cues share rows and control words where they can, and the predictor is asked about each text once.

    A probe takes no two rows from one of the `clusters`, which by default are the texts that repeat one another.
    """

    controls = 3  # for each row. Their median counts, since a control word may itself be a cue

    def __init__(self, predictor: Predictor, texts: Texts, seed: int, clusters: np.ndarray | None = None) -> None:
        self.predictor, self.texts, self.seed = predictor, texts, seed
        self.clusters: list[int] = (repeat_numbers(texts.segments) if clusters is None else clusters).tolist()
        self.order = np.random.default_rng(seed).permutation(len(texts))
        self._answers: dict[tuple[int, Row], np.ndarray] = {}
        self._spelling, self._pool = cache(self._find_spelling), cache(self._find_pool)

    def probe(self, cue: Cue, peers: Cue | None, rows: int, deleted_rows: int) -> dict[str, Effects]:
        """Each probe that has enough rows. `peers` is the list that the cue is one word of."""
        trials = self._trials(cue, peers, rows, deleted_rows)
        return {kind: effects_of(kind, *self._probabilities(some)) for kind, some in trials.items()}

    def _trials(self, cue: Cue, peers: Cue | None, rows: int, deleted_rows: int) -> dict[str, list[Trial]]:
        trials = {
            "insert": islice(self._usable(self._insertions(cue)), rows),
            "delete": islice(self._usable(self._deletions(cue)), deleted_rows),
            "swap": islice(self._usable(self._swaps(cue, peers) if peers else ()), rows),
        }
        return {kind: some for kind, found in trials.items() if len(some := list(found)) >= MIN_ROWS}

    def _usable(self, trials: Iterable[Trial]) -> Iterable[Trial]:
        return trials

    def _insertions(self, cue: Cue) -> Iterator[Trial]:
        def with_words(number: int, added: Addition) -> Row:
            spelled = [(segment, self._spelling(segment, phrase)) for segment, phrase in added]
            return add(self.texts.rows[number], spelled, (lambda: 0) if leads else self._generator(number).random)

        passages, leads = self._passages(cue) if cue.members() else ([], False)
        additions = passages or self._additions(cue)
        for turn, number in enumerate(self._drawn(cue.values(self.texts) == 0)):
            added = additions[turn % len(additions)]
            if controls := [with_words(number, other) for other in self._controls(added, cue, number)]:
                yield Trial(number, with_words(number, added), controls)

    def _deletions(self, cue: Cue) -> Iterator[Trial]:
        for number in self._drawn(cue.values(self.texts) > 0):
            row, control = self.texts.rows[number], []
            for segment, text in enumerate(row):
                own, counts = cue.spans(text, segment), self.texts.indexes[segment].word_counts
                spans = word_spans(text)
                frequency = {span: math.log(counts.get(normalize(text[slice(*span)]), 1)) for span in spans}
                others = [span for span in spans if not any(start <= span[0] < end for start, end in own)]
                rarest = min((frequency[span] for span in set(spans).difference(others)), default=0)
                if (wanted := len(spans) - len(others)) and not others:
                    break
                control.append(rewrite(text, sorted(sorted(others, key=lambda s: abs(frequency[s] - rarest))[:wanted])))
            else:
                yield Trial(number, cue.removed_from(row), [tuple(control)])

    def _swaps(self, cue: Cue, peers: Cue) -> Iterator[Trial]:
        def swapped(number: int, new: Addition) -> Row:
            spelled = self._spelling(*new[0])
            return tuple(rewrite(text, peers.spans(text, n), spelled) for n, text in enumerate(self.texts.rows[number]))

        new = self._additions(cue)[0]
        for number in self._drawn((peers.values(self.texts) > 0) & (cue.values(self.texts) == 0)):
            if controls := [swapped(number, other) for other in self._controls(new, peers, number)]:
                yield Trial(number, swapped(number, new), controls)

    def _probabilities(self, trials: list[Trial]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Before the edit, after it, and after its controls. Each is (rows, labels)."""
        asked = [[(it.number, row) for row in (self.texts.rows[it.number], it.after, *it.controls)] for it in trials]
        if new := list(dict.fromkeys(key for keys in asked for key in keys if key not in self._answers)):
            edited = self.texts.take(number for number, _ in new).with_rows(row for _, row in new)
            answers = self.predictor.answer(edited).probabilities(len(self.predictor.labels))
            self._answers.update(zip(new, answers, strict=True))
        before, after = (np.array([self._answers[keys[side]] for keys in asked]) for side in (0, 1))
        return before, after, np.array([np.median([self._answers[key] for key in keys[2:]], axis=0) for keys in asked])

    def _drawn(self, eligible: np.ndarray) -> Iterator[int]:
        seen = set()
        for number in map(int, self.order[eligible[self.order]]):
            if self.clusters[number] not in seen:
                seen.add(self.clusters[number])
                yield number

    def _generator(self, *key: object) -> random.Random:
        return random.Random(repr([self.seed, *key]))

    def _additions(self, cue: Cue) -> list[Addition]:
        """A list's words take turns, each in the text of a pair where it is commonest."""

        def rows(added: Addition) -> int:
            return sum(len(self.texts.indexes[segment].rows(phrase)) for segment, phrase in added)

        ranked = sorted(cue.additions(len(self.texts.segments)), key=rows)
        best = list({tuple(phrase for _, phrase in added): added for added in ranked}.values())
        return self._generator("turns").sample(best, len(best))

    def _passages(self, cue: Cue) -> tuple[list[Addition], bool]:
        """For a list whose words stand together, as a header's do: what rows have of it, and whether it leads them."""
        found = [
            max(((n, text, run) for n, text in enumerate(row) for run in _runs(text, cue.spans(text, n))), key=_size)
            for row in self.texts.take(islice(self._drawn(cue.values(self.texts) > 0), MIN_ROWS)).rows
        ]
        if not found or np.median(list(map(_size, found))) < PASSAGE_WORDS:
            return [], False
        passages = [[(n, _only(text, run))] for n, text, run in found if run]
        return passages, 2 * sum(not words(text[: run[0][0]]) for _, text, run in found if run) > len(found)

    def _controls(self, added: Addition, cue: Cue, number: int) -> list[Addition]:
        """Alternatives to these phrases, with as many words, each about as common as the word that it stands for."""

        def others(segment: int, word: str, place: int) -> list[str]:
            band = self.texts.indexes[segment].word_counts.get(word, 1).bit_length()
            pool = self._pool(segment, band)
            drawn = self._generator(number, band, place).sample(pool, len(pool))
            return [other for other in drawn if other not in own][: self.controls]

        own = cue.vocabulary.union(*(words(phrase) for _, phrase in added))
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


def effects_of(kind: str, before: np.ndarray, after: np.ndarray, control: np.ndarray, doubt: float = 0) -> Effects:
    """`doubt` is an error of the means that the rows' spread cannot show."""
    sign = -1 if kind == "delete" else 1
    change, effect = sign * (after - before), sign * (after - control)
    # With no scores, a few rows whose answers stay put are no certainty. So one is added that flips each way.
    doubt += math.sqrt(2) / len(before) * np.isclose(np.maximum(before, 1 - before), 1, rtol=0, atol=1e-12).all()
    figures = [part for each in (change, effect) for part in (each.mean(0), np.hypot(_standard_error(each), doubt))]
    return Effects(len(before), *(figure.round(6).tolist() for figure in figures))


def _runs(text: str, spans: list[Span]) -> list[list[Span]]:
    """The spans that stand together, in order and none overlapping."""
    runs: list[list[Span]] = [[]]
    for start, end in spans:
        if runs[-1] and start < runs[-1][-1][1]:
            runs[-1][-1] = runs[-1][-1][0], max(end, runs[-1][-1][1])
        elif runs[-1] and len(text[runs[-1][-1][1] : start].split()) > WIDEST_GAP:
            runs.append([(start, end)])
        else:
            runs[-1].append((start, end))
    return runs


def _size(passage: tuple[int, str, list[Span]]) -> int:
    _, text, run = passage
    return len({text[start:end].casefold() for start, end in run})


def _only(text: str, run: list[Span]) -> str:
    """With the marks between the spans, but no other words."""
    gaps = (text[end:start] for (_, end), (start, _) in pairwise(run))
    kept = (" " if any(map(str.isalnum, gap)) else gap for gap in gaps)
    return "".join(text[start:end] + gap for (start, end), gap in zip(run, [*kept, ""], strict=True))


def _standard_error(values: np.ndarray) -> np.ndarray:
    return values.std(0, ddof=1) / math.sqrt(len(values))
