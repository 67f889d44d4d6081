"""For high overlap: add pairs that keep a text's words and change its meaning, beside pairs that keep both.

This imitates how PAWS and HANS were made. The added rows are synthetic, and the edits assume English.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.errors import warn
from pessimix.fixing import rewording
from pessimix.fixing.problem import Made, Problem, Rows
from pessimix.fixing.remedies.base import Remedy

ADDED_SHARE = 0.5  # of the training rows
LEAST_KEPT_SHARE = 0.25  # of those. With fewer, the model learns that any edit changes the meaning
SHORTER = 0.8  # a second text that is typically under this share of the first follows from it, and does not restate it
MAX_WORDS = 25  # in a longer text a swap is hard to see, and slow to train on


class Contrast(Remedy):
    name = "contrast"
    how = (
        "Synthetic pairs were added in which the first text holds all of the second's words: some edited so that the "
        "meaning changes, and some so that it stays."
    )

    @staticmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        return cue.rises_with == "overlap"

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        train = self.problem.train
        label = self.problem.favoured_label(next(iter(self.cues.values())))
        overlapping = train.gold[np.unique(np.concatenate([cue.rows(train.texts) for cue in self.cues.values()]))]
        # So many keep the label that, over all the overlapping rows, it is as common as anywhere else.
        added = ADDED_SHARE * len(train.gold)
        keeping = self.problem.shares[label] * (len(overlapping) + added) - (overlapping == label).sum()
        kept_share = float(np.clip(keeping / added, LEAST_KEPT_SHARE, 0.5))
        twins = list(islice(self._twins(label, generator), math.ceil((1 - kept_share) * added * self.strength)))
        if self.strength and not twins:
            warn("No training text could be reworded, so the contrast remedy adds nothing. It needs English sentences.")
        kept = [pair for _, pair in twins[: round(len(twins) * kept_share / (1 - kept_share))]]
        return rows.with_added(kept, [changed for changed, _ in twins], label)

    def _twins(self, label: int, generator: np.random.Generator) -> Iterator[tuple[Made, Made]]:
        """A pair that loses the label and one that keeps it, from one text, so that only the edit tells them apart."""
        train = self.problem.train
        lengths = [train.texts.measures[name][train.gold == label] for name in ("length_a", "length_b")]
        is_inference = np.median(lengths[1] / lengths[0].clip(min=1)) < SHORTER
        parts = train.texts.segments[1:] if is_inference else train.texts.segments
        sources = {text: row for part in parts for row, text in enumerate(part) if 2 < len(text.split()) <= MAX_WORDS}
        texts = list(sources)
        for number, other in zip(*(generator.permutation(len(texts)) for _ in range(2)), strict=True):
            text, way = texts[number], generator.integers(1, 3) if is_inference else 0
            if way:
                surround = (rewording.under_a_clause, rewording.under_a_noun)[way - 1]
                if longer := surround(text, texts[other], generator):
                    yield (sources[text], (longer[0], text)), (sources[text], (longer[1], text))
            elif (changed := rewording.swap_roles(text, generator)) and (
                kept := rewording.keep_meaning(text, generator)
            ):
                yield (sources[text], (text, changed)), (sources[text], (text, kept))
