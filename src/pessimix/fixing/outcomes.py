"""After a fix: has the reliance gone, turned round, or moved to a word that travels with the cue?"""

import math
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy import special

from pessimix.cues.kinds import AnyWord, Cue
from pessimix.cues.texts import Texts
from pessimix.fixing.problem import Problem
from pessimix.predictors.base import Predictor
from pessimix.shortcuts.probes import MIN_ROWS, Prober
from pessimix.shortcuts.statistics import Z, reliance_test

PROBE_ROWS = 60
SMALL = 0.05  # a pull that does not matter
MISLED = 0.25  # a pull on real rows too large to put down to what else they have in common
TURNED = 0.1  # a push the other way that does
COMPANIONS, COMPANION_LIFT, COMPANION_Z = 5, 3, 4
VERDICTS = {
    "gone": "is gone",
    "reduced": "is weaker, but may not be gone",
    "remains": "remains",
    "unclear": "could not be measured well on dev",
    "reversed": "has turned round",
}

Estimate = tuple[float, float]  # and its standard error


@dataclass(frozen=True)
class Outcome:
    label: str  # that the cue pulled towards
    status: str  # gone, reduced, remains, unclear, reversed or untested
    pull_before: float | None = None
    pull_after: float | None = None
    reversed_words: list[str] = field(default_factory=list)
    moved_to: list[str] = field(default_factory=list)
    misleads_in_context: bool = False  # on real rows that hold it, though inserting it does little

    def sentences(self, name: str) -> list[str]:
        if self.pull_before is None or self.pull_after is None:
            return [f'Dev has too few rows to tell whether the model still relies on "{name}".']
        figures = f"went from {100 * self.pull_before:z.0f} to {100 * self.pull_after:z.0f} points"
        found = [f'The reliance on "{name}" {VERDICTS[self.status]}.']
        found.append(f"Its pull towards {self.label} {figures}.")
        if self.status == "reversed":
            which = ", ".join(f"“{word}”" for word in self.reversed_words) or "it"
            found.append(f"The model now misses true {self.label} rows because they hold {which}. Do not ship it.")
        if self.misleads_in_context:
            found.append(
                f"Inserting it does little, but real rows that hold it are still taken for {self.label}. Something "
                "that comes with it gives it away: add those words to the cues, or try the remedy reweight."
            )
        if self.moved_to:
            which = ", ".join(f"“{word}”" for word in self.moved_to)
            found.append(
                f'The model now leans more on {which}, which often comes with "{name}". That may be fair. If not, '
                "add it to the cues."
            )
        return [" ".join(found[:2]), *found[2:]]

    @property
    def is_worrying(self) -> bool:
        return self.status in ("remains", "reversed") or bool(self.moved_to)


class Checker:
    """Words are probed by inserting them into dev rows. Every cue is also judged by real rows that hold it."""

    def __init__(self, problem: Problem, before: Predictor, after: Predictor, seed: int) -> None:
        self.problem, self.models, self.seed = problem, (before, after), seed
        self._prober, self.dev_answers = cache(self._new_prober), cache(self._answer_dev)

    def outcome(self, cue: Cue) -> Outcome:
        label = self._pulled_label(cue)
        before, after = (self._pull(model, cue, label, on_own_rows=False) for model in (0, 1))
        if before is None or after is None:
            return Outcome(self.problem.labels[label], "untested")
        parts = [cue, *cue.single_words()]
        z = float(special.ndtri(1 - 0.025 / len(parts)))
        pushes = {part: self._pull(1, part, label, on_own_rows=True) for part in parts}
        turned = [part for part, push in pushes.items() if push and push[0] + z * push[1] < -TURNED]
        status = "gone" if after[0] < SMALL else "reduced" if after[0] < before[0] / 2 else "remains"
        if status == "remains" and after[0] - Z * after[1] < 0:
            status = "unclear"
        in_context = self._lasting_pulls(cue, label) if cue.has_words and status != "remains" and not turned else None
        pulls = in_context or (before[0], after[0])
        return Outcome(
            self.problem.labels[label],
            "reversed" if turned else "remains" if in_context else status,
            round(pulls[0], 4),
            round(pulls[1], 4),
            misleads_in_context=bool(in_context),
            reversed_words=[part.short_name() for part in turned if part is not cue],
            moved_to=[word.short_name() for word in self._companions(cue) if self._grew(word, label)],
        )

    def _pulled_label(self, cue: Cue) -> int:
        """The model's own leaning, which for one trained elsewhere need not be that of these training rows."""
        effects = self._prober(0, None, False).probe(cue, None, PROBE_ROWS, 0).get("insert") if cue.has_words else None
        if effects and max(effects.effect) > SMALL:
            return int(np.argmax(effects.effect))
        return self.problem.favoured_label(cue)

    def _pull(self, model: int, cue: Cue, label: int, on_own_rows: bool) -> Estimate | None:
        """How far the cue moves the model towards the label: on rows that have another, or on rows that have it."""
        dev = self.problem.dev
        chosen = (dev.gold == label) == on_own_rows
        if chosen.sum() < MIN_ROWS:
            return None
        if cue.has_words:
            effects = self._prober(model, label, on_own_rows).probe(cue, None, PROBE_ROWS, 0).get("insert")
            return (effects.effect[label], effects.effect_error[label]) if effects else None
        holds, said = np.isin(np.arange(len(chosen)), cue.rows(dev.texts)), self.dev_answers(model) == label
        counts = np.array([[[(said & chosen & side).sum(), (chosen & side).sum()]] for side in (holds, ~holds)])
        if counts[..., 1].min() < MIN_ROWS:
            return None
        test = reliance_test(*counts)
        return test.pull, (test.interval[1] - test.interval[0]) / (2 * Z)

    def _lasting_pulls(self, cue: Cue, label: int) -> tuple[float, float] | None:
        """The pulls on real counter-examples before and after, if most of a large one is left.

        Dev has few, so training rows make up the number. Having learned those can only make a model look better.
        """
        train, dev = self.problem.train, self.problem.dev
        held = [
            rows.texts.rows[row] for rows in (dev, train) for row in cue.rows(rows.texts) if rows.gold[row] != label
        ][:PROBE_ROWS]
        controls = np.setdiff1d(np.flatnonzero(dev.gold != label), cue.rows(dev.texts))
        if min(len(held), len(controls)) < MIN_ROWS:
            return None
        tests = []
        for number, model in enumerate(self.models):
            sides = model.probabilities(Texts.from_rows(held)).argmax(-1), self.dev_answers(number)[controls]
            tests.append(reliance_test(*np.array([[[(said == label).sum(), len(said)]] for said in sides])))
        before, after = tests
        return (before.pull, after.pull) if after.interval[0] > max(MISLED, before.pull / 2) else None

    def _grew(self, word: Cue, label: int) -> bool:
        before, after = (self._pull(model, word, label, on_own_rows=False) for model in (0, 1))
        return bool(
            before and after and min(after[0], after[0] - before[0] - Z * math.hypot(before[1], after[1])) > SMALL
        )

    def _companions(self, cue: Cue) -> list[AnyWord]:
        """The words that are far commoner in the cue's training rows than in the others."""
        texts = self.problem.train.texts
        holders = texts.take(cue.rows(texts))
        removed = frozenset().union(*(each.vocabulary for each in self.problem.cues.values()))
        scores = {}
        for segment, index in enumerate(holders.indexes):
            for word, count in index.word_counts.items():
                elsewhere = texts.indexes[segment].word_counts[word] - count + 1
                expected = elsewhere * len(holders) / (len(texts) - len(holders) + 1)
                if count >= max(MIN_ROWS, COMPANION_LIFT * expected) and word not in removed:
                    scores[AnyWord((word,), segment)] = (count - expected) / math.sqrt(count + expected)
        return [
            word for word in sorted(scores, key=lambda word: -scores[word])[:COMPANIONS] if scores[word] > COMPANION_Z
        ]

    def _new_prober(self, model: int, label: int | None, on_own_rows: bool) -> Prober:
        dev = self.problem.dev
        return Prober(self.models[model], dev.texts.take(np.flatnonzero((dev.gold == label) == on_own_rows)), self.seed)

    def _answer_dev(self, model: int) -> np.ndarray:
        return self.models[model].probabilities(self.problem.dev.texts).argmax(-1)
