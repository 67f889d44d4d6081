"""For words in one text of a pair, such as "not": add pairs in which the other text holds them too, or instead.

Scrambling such a word would change what its pair means. This imitates how FEVER's Symmetric sets were made, and the
added rows are synthetic.
"""

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Row
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Remedy

AGREEING_SHARE = 0.1  # the pairs that overlap most show which label means that two texts agree
# A list, because asking the model fails: a weak one is as lost without its shortcut as without "not".
DENIALS = {"not", "no", "never", "none", "nobody", "nothing", "nowhere", "neither", "nor", "cannot", "without"}


def is_denial(cue: Cue) -> bool:
    return any(word in DENIALS or word.endswith("n't") for word in cue.vocabulary)


class Mirror(Remedy):
    name = "mirror"
    how = (
        "For each pair that it marked, two synthetic ones were added: one whose texts both hold it and agree, and one "
        "with the two texts swapped."
    )

    @staticmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        is_in_one_text = len(problem.train.texts.segments) == 2 and bool(cue.phrases(0)) != bool(cue.phrases(1))
        return is_in_one_text and problem.favoured_label(cue) != _agreement(problem)

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        train, pairs = self.problem.train, self.problem.train.texts.rows
        marked = {
            row: 0 if cue.phrases(0) else 1
            for cue in self.cues.values()
            for row in np.intersect1d(
                cue.rows(train.texts), np.flatnonzero(train.gold == self.problem.favoured_label(cue))
            ).tolist()
        }
        agreeing = [_repeated(pairs[row], pairs[generator.integers(len(pairs))], own) for row, own in marked.items()]
        return rows.with_added(agreeing, [pairs[row][::-1] for row in marked], _agreement(self.problem))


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
