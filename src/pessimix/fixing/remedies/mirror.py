"""For words in one text of a pair, such as "not": add pairs in which the other text holds them too, or instead.

Scrambling such a word would change what its pair means. This imitates how FEVER's Symmetric sets were made, and the
added rows are synthetic.
"""

from itertools import compress

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Row
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Remedy, denies_a_pair

AGREEING_SHARE = 0.1  # the pairs that overlap most show which label means that two texts agree


class Mirror(Remedy):
    name = "mirror"
    how = (
        "For each pair that it marked, two synthetic ones were added: one whose texts both hold it and agree, and one "
        "with the two texts swapped."
    )

    @staticmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        is_of_pairs = len(problem.train.texts.segments) == 2
        return is_of_pairs and problem.favoured_label(cue) != _agreement(problem) and bool(_marked(cue, problem))

    @classmethod
    def is_meant_for(cls, cue: Cue, problem: Problem) -> bool:
        """Scrambling removes any other word more fully."""
        return denies_a_pair(cue, problem) and cls.suits(cue, problem)

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        pairs = self.problem.train.texts.rows
        marked = {row: own for cue in self.cues.values() for row, own in _marked(cue, self.problem).items()}
        marked = dict(compress(marked.items(), generator.spawn(1)[0].random(len(marked)) < self.strength))
        agreeing = [
            (row, _repeated(pairs[row], pairs[generator.integers(len(pairs))], own)) for row, own in marked.items()
        ]
        return rows.with_added(agreeing, [(row, pairs[row][::-1]) for row in marked], _agreement(self.problem))


def _marked(cue: Cue, problem: Problem) -> dict[int, int]:
    """The training rows that have the cue's label, and the cue in just one text, with that text's place."""
    train, label = problem.train, problem.favoured_label(cue)
    places = {
        row: [segment for segment, text in enumerate(train.texts.rows[row]) if cue.spans(text, segment)]
        for row in cue.rows(train.texts).tolist()
        if train.gold[row] == label
    }
    return {row: found[0] for row, found in places.items() if len(found) == 1}


def _repeated(pair: Row, lender: Row, own: int) -> Row:
    """Where the other text is much the longer, as evidence is, a bare copy would stand out by its length."""
    text, other = pair[own], pair[1 - own]
    copy = f"{text} {lender[own]}" if len(other) > 1.5 * len(text) else text
    return (text, copy) if own == 0 else (copy, text)


def _agreement(problem: Problem) -> int:
    train = problem.train
    first, second = (train.texts.measures[name] for name in ("length_a", "length_b"))
    shared = train.texts.measures["overlap"] * second / np.minimum(first, second).clip(min=1)
    counts = np.bincount(train.gold[shared >= np.quantile(shared, 1 - AGREEING_SHARE)], minlength=len(problem.labels))
    return int((counts / problem.shares.clip(min=1e-12)).argmax())
