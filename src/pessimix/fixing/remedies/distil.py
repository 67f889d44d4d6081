"""For words that are partly fair, such as the names of groups: teach the model its own scores, less the cue's share.

Hate needs a target, so hiding a name loses hate, while the words around it keep the false alarms. Subtracting does
better, and once it is learned it goes wherever the weights go. This remedy changes no row: `distilling` trains for it.
"""

import numpy as np

from pessimix.cues.edits import Addition
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Texts
from pessimix.evaluation.neutral import CueLink
from pessimix.fixing.coincidence import require_counter_examples
from pessimix.fixing.costs import share_used
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.base import Remedy
from pessimix.fixing.remedies.scramble import Scramble


class Distil(Remedy):
    name = "distil"
    how = "The model was trained to give its own scores, less what this cue says of the label."
    needs = "scores"

    @staticmethod
    def suits(cue: Cue, problem: Problem) -> bool:
        return not cue.many_valued

    @classmethod
    def is_meant_for(cls, cue: Cue, problem: Problem) -> bool:
        """It comes after `Scramble`, and so gets the words that keep company."""
        return Scramble.is_meant_for(cue, problem)

    def prepare(self, rows: Rows, generator: np.random.Generator) -> Rows:
        require_counter_examples(self.problem.only(self.cues))
        return rows

    def held(self, texts: Texts) -> np.ndarray:
        """(rows, parts). A list's words that go with one label are one part, so that their rows keep their order."""
        parts: dict[tuple[str, int], np.ndarray] = {}
        for name, cue in self.cues.items():
            for word in cue.members() or [cue]:
                parts.setdefault((name, self.problem.favoured_label(word)), np.zeros(len(texts)))[word.rows(texts)] = 1
        return np.column_stack(list(parts.values()))

    def logits(self, texts: Texts, scores_on_dev: np.ndarray) -> np.ndarray:
        """(rows, labels): what to take from the log scores of a model that gives these on dev."""
        train, dev = self.problem.train, self.problem.dev
        held = self.held(train.texts)
        weights = CueLink.fit(held, train.gold, len(self.problem.labels)).weights
        for part, on_dev in zip(weights, self.held(dev.texts).T, strict=True):
            # With few such rows on dev the error is large, and so the whole link is taken.
            used = share_used(scores_on_dev, np.outer(on_dev, part), dev.gold, standard_errors=1)
            part *= self.strength * min(1, used)
        return (self.held(texts) - held.mean(0)) @ weights

    def twins(self, rows: Rows, generator: np.random.Generator) -> Rows:
        """Those that change if the words are moved among them. They show that the words count, not their company."""
        editable = {name: cue for name, cue in self.cues.items() if cue.can_edit}
        moved = _Moving(self.problem, editable).rewrite(rows, generator).texts
        changed = [place for place, row in enumerate(moved.rows) if row != rows.texts.rows[place]]
        return Rows(moved.take(changed), rows.gold[changed])


class _Moving(Scramble):
    def _further(self, texts: Texts) -> list[Addition]:
        """A word that the model never learned has nothing to be taken from it."""
        return []
