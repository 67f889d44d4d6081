"""Auditing several labels at once. Each is a task with two classes, and all share the candidates and the edited rows.

A cue has one share of the error rate, however many labels there are, and its tests divide that between them.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pessimix.config.audit import ScoringSettings
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Row, Texts
from pessimix.data.several_labels import classes_of
from pessimix.files import fingerprint
from pessimix.predictors.base import Advance, Answers, Predictor
from pessimix.predictors.one_label import OneLabel, answers_for
from pessimix.shortcuts import screening
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.candidates import Candidate, Effects, Mined
from pessimix.shortcuts.findings import VERDICTS, Finding
from pessimix.shortcuts.summary import LabelSummary
from pessimix.shortcuts.verdicts import q_values, reliance_p_value

CLASSES = 2
YES = 1
FAINT = 0.25  # of a cue's effect on the label that it raises most


@dataclass
class SideBySide(Predictor):
    """A model that scores each label, with all its tasks' classes in one row, so that one probe serves them all."""

    whole: Predictor
    places: Mapping[str, list[int]]  # each label's outputs

    def __post_init__(self) -> None:
        self.labels = [name for label in self.places for name in classes_of(label)]
        self.requests, self.takes_new_texts = self.whole.requests, self.whole.takes_new_texts

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        answers = self.whole.answer(texts, advance)
        scores = np.hstack([answers_for(answers, at).probabilities(CLASSES) for at in self.places.values()])
        return Answers.of_probabilities(scores, np.where(answers.unanswered, len(self.labels), scores.argmax(1)))

    def shares(self, gold: Mapping[Row, str]) -> Iterator[tuple[Predictor, Mapping[Row, str]]]:
        """Each label's own predictor, with the rows whose class is one of its two. So each row is searched once."""
        for label, at in self.places.items():
            own = OneLabel(self.whole, label, at)
            yield own, {row: name for row, name in gold.items() if name in own.labels}

    @property
    def identity(self) -> str | None:
        return self.whole.identity and fingerprint([self.whole.identity, list(self.places.values())])


def gold_marks(sets: Sequence[AnsweredSet]) -> pd.DataFrame:
    """Whether each row has each label, from one table's tasks."""
    return pd.DataFrame({each.task: each.gold == each.class_of[YES] for each in sets})


def for_each_label(mined: Mined, tasks: Sequence[list[AnsweredSet]], settings: ScoringSettings) -> list[Mined]:
    """What is named or suspected is tried on every label, and what is mined wherever it could pass."""
    if tasks[0][0].task is None:
        return [mined]
    names = [name for iid, *_ in tasks for name in iid.label_map.model_labels]
    shares: list[list[Candidate]] = [[] for _ in tasks]
    for each in mined.candidates:
        if each.is_whole:
            for own in shares:
                own.append(replace(each, choices=each.choices * len(tasks)))
        elif each.label:
            shares[names.index(each.label) // CLASSES].append(each)
    unplaced = [each for each in mined.candidates if not (each.is_whole or each.label)]
    for each, place, choices in _worth_testing(unplaced, tasks, settings):
        shares[place // CLASSES].append(replace(each, label=names[place], choices=each.choices * choices))

    def probe(task: int, cues: Sequence[Cue]) -> list[dict[str, Effects]]:
        return [_of_task(each, task) for each in mined.probe(cues)] if mined.probe else []

    return [
        replace(
            mined,
            candidates=[replace(each, probes=_of_task(each.probes, task)) for each in own],
            probe=mined.probe and partial(probe, task),
        )
        for task, own in enumerate(shares)
    ]


def _worth_testing(
    candidates: Sequence[Candidate], tasks: Sequence[list[AnsweredSet]], settings: ScoringSettings
) -> Iterator[tuple[Candidate, int, int]]:
    """Each with a class, and how many tests it pays for. To leave a test out cannot cause a false finding.

    Half of the error rate goes to the label that the cue goes with, and half is shared by all the other classes.
    """
    cues, iid = [each.cue for each in candidates], [sets[0] for sets in tasks]
    favoured = CLASSES * screening.links(cues, iid[0], gold_marks(iid).to_numpy()).argmax(1) + YES
    others = 2 * (CLASSES * len(tasks) - 1)
    least = -ndtri(settings.false_discovery_rate / others)
    for each, own, could_pass in zip(candidates, favoured, screening.pulls(cues, tasks) > least, strict=True):
        for it in each.probes.values():
            could_pass |= it.clearness(settings.min_probe_effect) > least
        yield each, own, 2
        yield from ((each, place, others) for place in np.flatnonzero(could_pass).tolist() if place != own)


def _of_task(probes: Mapping[str, Effects], task: int) -> dict[str, Effects]:
    own = slice(CLASSES * task, CLASSES * (task + 1))
    return {
        kind: Effects(it.rows, it.change[own], it.change_error[own], it.effect[own], it.effect_error[own])
        for kind, it in probes.items()
    }


def without_side_effects(findings: list[Finding], settings: ScoringSettings) -> list[Finding]:
    """A cue that raises one label lowers those that exclude it, which is no further finding. Nor is it one that a
    network's scores for like labels rise faintly with that one's, so long as its answers for them hold.

    They are taken out before the correction, which would be laxer for counting them as discoveries.
    """
    passes = q_values(np.array(list(map(reliance_p_value, findings)))) <= settings.false_discovery_rate
    raising = [
        finding
        for finding, passed in zip(findings, passes, strict=True)
        if passed and not finding.away and finding.strongest_effect >= settings.pull_that_matters
    ]
    most = {it.cue.key: it.strongest_effect for it in sorted(raising, key=lambda it: it.strongest_effect)}
    words = {word for it in raising if len(it.cue.vocabulary) == 1 for word in it.cue.vocabulary}

    def raises(finding: Finding) -> bool:
        return finding.cue.key in most or not (finding.is_whole or words.isdisjoint(finding.cue.vocabulary))

    def is_faint(finding: Finding) -> bool:
        answers_hold = not finding.reliance or finding.reliance.pull < settings.pull_that_matters
        return answers_hold and 0 < finding.strongest_effect < FAINT * most.get(finding.cue.key, 0)

    # For some of a column's values to lower a label is for the others to raise it.
    return [
        finding
        for finding in findings
        if finding.values or not (raises(finding) if finding.away else is_faint(finding))
    ]


def worth_listing(findings: Sequence[Finding]) -> Iterator[Finding]:
    """A cue under each label that it is relied on for, or else under the one that it is furthest from cleared for."""
    convicted = {(it.part_of, it.label) for it in findings if it.part_of and it.relied_on}
    of_cue: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in findings:
        if not finding.part_of:
            of_cue[finding.name, finding.suspect, finding.cue.key].append(finding)
    lists = set()
    for some in of_cue.values():
        flagged = [it for it in some if it.relied_on or (it.name, it.label) in convicted]
        for finding in flagged or [min(some, key=_least_cleared)]:
            lists.add((finding.name, finding.label))
            yield finding
    yield from (it for it in findings if it.part_of and (it.part_of, it.label) in lists)


def _least_cleared(finding: Finding) -> tuple[bool, int, bool, float]:
    return finding.cleared, VERDICTS.index(finding.verdict), finding.away, reliance_p_value(finding)


def worst_first(sets: Sequence[AnsweredSet], findings: Sequence[Finding]) -> list[LabelSummary]:
    """By each label's worst finding, and then by its recall."""

    def summary(label: str, has: np.ndarray, given: np.ndarray) -> LabelSummary:
        recall, false_alarms = (float(given[rows].mean()) if rows.any() else None for rows in (has, ~has))
        return LabelSummary(label, int(has.sum()), recall, false_alarms)

    def badness(label: LabelSummary) -> tuple[tuple[int, float], float]:
        own = [(VERDICTS.index(it.verdict), -it.harm) for it in flagged if it.label == label.name]
        return min(own, default=(len(VERDICTS), 0)), label.recall or 0

    flagged = [finding for finding in findings if finding.relied_on and not finding.symptom_of]
    labels = [summary(it.task, it.gold == it.class_of[YES], it.answers == YES) for it in sets if it.task]
    return sorted(labels, key=badness)
