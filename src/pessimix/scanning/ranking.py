"""Testing candidates on the rows that they were not found in, putting them in order, and folding symptoms away."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.stats import false_discovery_control

from pessimix.cues.cue import Cue
from pessimix.cues.texts import Texts
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.links import Link, pooled
from pessimix.scanning.sample import Sample

FALSE_DISCOVERY_RATE = 0.02  # over all the finders' candidates, and so the chance of any suspect where there is no link
LEAST_SUSPICION = 0.05
DECISIVE_LOG_ODDS = 3.0  # a cue that is right 19 times in 20 is all that a model needs
LEFT_OF_A_SYMPTOM, CLEAR_Z, SAME_ROWS = 0.55, 2.0, 0.8
FEW_CLASSES = 3
UNSEEN_ROWS = 5  # of each label, or a class of one row would be the guess for whatever value that row has
ROWS_STRIPPED = 4_000


@dataclass(eq=False)
class Tested:
    candidate: Candidate
    sample: Sample
    symptoms: list[str] = field(default_factory=list)
    aim: int | None = None  # the label to test it for, if that is not the one that it gives away most

    @cached_property
    def values(self) -> np.ndarray:
        return values_in(self.candidate.cue, self.sample.texts)

    @cached_property
    def scope(self) -> np.ndarray:
        return rows_among(self.candidate.among, self.sample.texts)

    @cached_property
    def giveaway(self) -> tuple[int, np.ndarray]:
        """The label that it gives away most, and the values that do so."""
        return giveaway(
            self.sample.counts(self.values, self.sample.finding & self.scope), self.candidate.cue.many_valued, self.aim
        )

    @property
    def label(self) -> int:
        return self.giveaway[0]

    @cached_property
    def held(self) -> np.ndarray:
        return np.isin(self.values, self.giveaway[1])

    def link(self, rows: np.ndarray | bool = True) -> Link:
        rows = self.scope & rows
        return Link.of(self.held[rows], self.sample.gold[rows] == self.label)

    @cached_property
    def suspicion(self) -> float:
        """What is at stake, times how unfair it looks."""
        # A fitted cue flatters itself on the rows that it was fitted to.
        is_fitted = self.candidate.kind in ("style", "topic", "part")
        link = self.link(~self.sample.finding if is_fitted else True)
        # No column or part is fair at any strength, while a weak link with a word or a style is what language is like.
        strength = 1 if self.candidate.kind in ("column", "part") else np.clip(link.log_odds / DECISIVE_LOG_ODDS, 0, 1)
        # One class of many is little of the task.
        share = self.scope.mean() * min(1, FEW_CLASSES / len(self.sample.labels))
        return float(np.sqrt(link.bits * share) * strength**1.5 * self.candidate.unfairness)

    @property
    def alone(self) -> float:
        """The guess for a value is the label whose finding rows most often have it."""
        sample = self.sample
        counts = sample.counts(self.values, sample.finding)
        guesses = (counts / (counts.sum(0) + UNSEEN_ROWS)).argmax(1)[self.values]
        wrong, *_ = counts = sample.counts(guesses == sample.gold, ~sample.finding)
        sizes = counts.sum(0)
        return float(1 - np.mean(wrong[sizes > 0] / sizes[sizes > 0]))

    @cached_property
    def stripped(self) -> Texts:
        """The first rows, with the cue taken out."""
        return Texts.from_rows(map(self.candidate.cue.removed_from, self.sample.texts.rows[:ROWS_STRIPPED]))

    def explains(self, other: "Tested") -> bool:
        """Whether the other is this one over again, comes with its words, or says little once this one is known."""
        gold, has_label = self.sample.gold, self.sample.gold == other.label
        if self.candidate.is_boilerplate or self.candidate.kind == other.candidate.kind == "format":
            left = Link.of(other.candidate.cue.values(self.stripped) > 0, has_label[:ROWS_STRIPPED])
            if left.bits < Link.of(other.held[:ROWS_STRIPPED], has_label[:ROWS_STRIPPED]).bits / 2:
                return True
        # Two things that each go with the label go with each other, so only their link within labels ties them.
        if abs(pooled(self.held, other.held, gold)[1]) < CLEAR_Z:
            return False
        if (self.held & other.held).sum() >= SAME_ROWS * (self.held | other.held).sum():
            return True
        return other.says_little_given(self.values)

    def says_little_given(self, values: np.ndarray) -> bool:
        left, _ = pooled(*(each[self.scope] for each in (self.held, self.sample.gold == self.label, values)))
        return bool(left < LEFT_OF_A_SYMPTOM * self.link().log_odds)


def values_in(cue: Cue, texts: Texts) -> np.ndarray:
    return texts.remembered(("scanned values", cue), lambda: cue.values(texts).astype(np.int16))


def rows_among(among: Cue | None, texts: Texts) -> np.ndarray:
    return values_in(among, texts) > 0 if among else np.ones(len(texts), bool)


def giveaway(counts: np.ndarray, many_valued: bool, label: int | None = None) -> tuple[int, np.ndarray]:
    sizes = counts.sum(0)
    own, other = Link.of_each(counts, sizes).rates
    is_telling = (own > other) if many_valued else np.broadcast_to(np.arange(len(counts))[:, None] > 0, counts.shape)
    links = Link((counts * is_telling).sum(0), counts.sum(1) @ is_telling, sizes, sizes.sum())
    if label is None:
        label = int(np.argmax(np.sqrt(links.bits) * links.z.clip(0, 5)))  # a class of three rows shows nothing
    return label, np.flatnonzero(is_telling[:, label])


def confirmed(tested: Sequence[Tested]) -> list[Tested]:
    """Those whose link holds on the other rows and is worth her time, the most suspect first."""
    rates = false_discovery_control([each.link(~each.sample.finding).p_value for each in tested])
    kept = [each for each, rate in zip(tested, rates, strict=True) if rate <= FALSE_DISCOVERY_RATE]
    return sorted(
        (each for each in kept if each.candidate.is_fair or each.suspicion >= LEAST_SUSPICION),
        key=lambda each: -each.suspicion,
    )


def folded(tested: Sequence[Tested], most: int) -> tuple[list[Tested], list[Tested]]:
    """The suspects and the probably fair, without those that a greater suspect explains."""
    suspects: list[Tested] = []
    fair: list[Tested] = []
    room = most + sum(each.candidate.kind == "column" for each in tested)
    # Columns go first, since a source's words may give the label away even better than the source does.
    for each in sorted(tested, key=lambda each: (each.candidate.is_fair, each.candidate.kind != "column")):
        if _follows_fair_words(each, tested):
            continue
        if cause := next((suspect for suspect in suspects if suspect.explains(each)), None):
            cause.symptoms.append(each.candidate.name)
        elif each.candidate.is_fair:
            fair.append(each)
        elif len(suspects) < room:
            suspects.append(each)
    return sorted(suspects, key=lambda each: -each.suspicion)[:most], fair


def _follows_fair_words(each: Tested, tested: Sequence[Tested]) -> bool:
    """As "sharing" goes with gratitude only through "thanks for sharing"."""
    if each.candidate.is_fair or each.candidate.kind != "words":
        return False
    fair = [other.held for other in tested if other.candidate.is_fair and other.label == each.label]
    return bool(fair) and each.says_little_given(np.any(fair, axis=0).astype(int))
