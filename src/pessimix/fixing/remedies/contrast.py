"""For high overlap: add pairs that keep a text's words and change its meaning, beside pairs that keep both.

This imitates how PAWS and HANS were made. The added rows are synthetic, and the edits assume English.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from pessimix.cues.kinds import Cue, Feature
from pessimix.cues.texts import Row, Texts
from pessimix.errors import warn
from pessimix.fixing import rewording
from pessimix.fixing.problem import Rows
from pessimix.fixing.remedies.base import Remedy

ADDED_SHARE = 0.5  # of the training rows
MAX_WORDS = 25  # in a longer text a swap is hard to see, and slow to train on


class Contrast(Remedy):
    name = "contrast"
    how = (
        "Synthetic pairs were added that share all their words: some with two words swapped, which changes the "
        "meaning, and some reworded so that it stays."
    )

    @staticmethod
    def suits(cue: Cue) -> bool:
        return isinstance(cue, Feature) and cue.measure == "overlap" and cue.high is None

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        wanted = round(ADDED_SHARE * len(rows.gold))
        added = list(islice(self._pairs(generator), wanted))
        if not added:
            warn("No training text has two words that could be swapped, so the contrast remedy adds nothing.")
            return rows
        texts, gold = zip(*added, strict=True)
        return Rows(Texts.from_rows([*rows.texts.rows, *texts]), np.append(rows.gold, gold))

    def _pairs(self, generator: np.random.Generator) -> Iterator[tuple[Row, int]]:
        train = self.problem.train
        same = self.problem.favoured_label(next(iter(self.cues.values())))
        # With several other labels, a changed pair takes the one that is commonest among overlapping rows.
        overlapping = np.concatenate([train.gold[cue.rows(train.texts)] for cue in self.cues.values()])
        counts = np.bincount(overlapping, minlength=len(self.problem.labels)) + self.problem.shares
        different = int(np.where(np.arange(len(counts)) == same, -1, counts).argmax())
        texts = list(dict.fromkeys(text for row in train.texts.rows for text in row if len(text.split()) <= MAX_WORDS))
        for number in generator.permutation(len(texts)):
            text = texts[number]
            # Both kinds come from the same texts, so that nothing but the edit tells them apart.
            if (changed := rewording.swap_roles(text, generator)) and (kept := rewording.keep_meaning(text, generator)):
                yield (text, changed), different
                yield (text, kept), same
