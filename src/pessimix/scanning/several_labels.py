"""A scan of rows with several labels. Suspects are found once for all, and tested on each label as two classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Self

import numpy as np
import pandas as pd

from pessimix.cues.texts import Texts
from pessimix.data.several_labels import classes_of, combinations
from pessimix.names import distinct_names
from pessimix.scanning.describing import described, fair_by_label
from pessimix.scanning.finders import columns, formats, parts, styles, words
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.links import Link, pooled
from pessimix.scanning.ranking import LEFT_OF_A_SYMPTOM, Tested, confirmed, folded, rows_among, values_in
from pessimix.scanning.sample import Meaning, Sample, dealt, sampled_rows
from pessimix.scanning.search import FEWEST_ROWS, MOST_SUSPECTS
from pessimix.scanning.suspects import SetAside, Suspect

FEWEST_OF_A_LABEL = 5  # different texts with it, and without
LEAST_Z, OWN_Z = 3.0, 4.0
AS_CLEAR = 0.7  # raising one label comes before lowering another, unless its z is under this share of that one's


@dataclass(frozen=True, kw_only=True)
class EveryLabel(Sample):
    """Its labels are the table's, and then the lack of each. Its `gold` only sorts rows into strata."""

    marks: pd.DataFrame = field(repr=False)

    @classmethod
    def of_marks(
        cls, texts: Texts, marks: pd.DataFrame, text_columns: Sequence[str], meaning: Meaning | None, seed: int
    ) -> Self:
        gold = combinations(marks.to_numpy())
        rows = sampled_rows(texts, gold, seed)
        marks, gold = marks.iloc[rows], pd.factorize(gold[rows])[0]
        marks = marks.loc[:, marks.sum().between(FEWEST_OF_A_LABEL, len(rows) - FEWEST_OF_A_LABEL)]
        labels = [*marks, *(classes_of(label)[0] for label in marks)]
        return cls(texts.take(rows), gold, labels, text_columns, dealt(gold), meaning, seed, marks=marks)

    @cached_property
    def is_label(self) -> np.ndarray:
        return np.hstack([self.marks, ~self.marks]).astype(np.float32)

    @cached_property
    def strata(self) -> np.ndarray:
        return np.eye(self.gold.max() + 1, dtype=np.float32)[self.gold]

    @property
    def labels_a_row(self) -> int:
        return self.marks.shape[1]

    @cached_property
    def tasks(self) -> list[Sample]:
        """One for each label. They share these texts, and so whatever has been worked out from them."""
        return [
            Sample(self.texts, has.to_numpy(int), classes_of(str(label)), self.text_columns, self.finding)
            for label, has in self.marks.items()
        ]


def search_several(
    sample: EveryLabel, texts: Texts, marks: pd.DataFrame
) -> tuple[list[Suspect], list[Suspect], list[SetAside]]:
    """As `search`. The suspects go by label, and the label with the greatest suspect is first."""
    if len(sample.texts) < FEWEST_ROWS or not sample.tasks:
        return [], [], []
    tested, set_aside = _columns(sample)
    tested += [Tested(each, task, aim=1) for task in sample.tasks for each in parts.find(task)]
    for find in (words.find, formats.find, styles.find):
        tested += [each for candidate in find(sample) for each in _for_each_label(candidate, sample)]
    kept = _own_links(confirmed(tested))
    by_task = [folded([each for each in kept if each.sample is task], MOST_SUSPECTS) for task in sample.tasks]
    suspects = sorted((each for found, _ in by_task for each in found), key=lambda each: -each.suspicion)
    listed = list(dict.fromkeys(each.candidate.cue for each in suspects))[:MOST_SUSPECTS]
    suspects = [each for each in suspects if each.candidate.cue in listed]
    worst_first = list(dict.fromkeys(map(_label, suspects)))
    suspects.sort(key=lambda each: worst_first.index(_label(each)))
    fair = [each for _, found in by_task for each in fair_by_label(found)]
    found = _described([*suspects, *fair], texts, marks)
    return found[: len(suspects)], found[len(suspects) :], set_aside


def suspects_in_several(texts: Texts, marks: pd.DataFrame, text_columns: Sequence[str], seed: int = 0) -> list[Suspect]:
    """As `suspects_in`. `marks` has True or False for each row and label."""
    if len(texts) < FEWEST_ROWS:
        return []
    return search_several(EveryLabel.of_marks(texts, marks, text_columns, None, seed), texts, marks)[0]


def _label(tested: Tested) -> str:
    return tested.sample.labels[1]


def _columns(sample: EveryLabel) -> tuple[list[Tested], list[SetAside]]:
    """A column that restates one label is no suspect for any."""
    found = [(each, task) for task in sample.tasks for each in columns.find(task)]
    aside = {each.column: each for each, _ in found if isinstance(each, SetAside)}
    restating = {it.column: it for it, _ in found if isinstance(it, SetAside) and it.reason == columns.RESTATES}
    tested = [Tested(it, task, aim=1) for it, task in found if isinstance(it, Candidate) and it.name not in restating]
    suspected = {each.candidate.name for each in tested}
    return tested, [each for name, each in (aside | restating).items() if name not in suspected]


def _for_each_label(candidate: Candidate, sample: EveryLabel) -> Iterator[Tested]:
    """Those that it goes with or against in the finding rows. A fair word is fair for one label."""
    scope = sample.finding & rows_among(candidate.among, sample.texts)
    counts = sample.is_label[scope & (values_in(candidate.cue, sample.texts) > 0)].sum(0, keepdims=True)
    z = Link.of_each(counts, scope @ sample.is_label, sample.labels_a_row).z[0]
    for place in [z.argmax()] if candidate.is_fair else np.flatnonzero(z >= min(LEAST_Z, z.max())):
        is_lacking, task = divmod(int(place), len(sample.tasks))
        if not (is_lacking and candidate.is_fair):
            yield Tested(candidate, sample.tasks[task], aim=1 - is_lacking)


def _own_links(tested: Sequence[Tested]) -> list[Tested]:
    """Labels go together or exclude each other, so a cue for one goes with others too. Only its own links stay."""
    by_cue: dict[object, list[Tested]] = {}
    for each in sorted(tested, key=lambda each: -each.link().z * (1 if each.label else AS_CLEAR)):
        greater = by_cue.setdefault((each.candidate.name, each.candidate.cue), [])
        if not greater or _adds_to(each, greater):
            greater.append(each)
    kept = {each for found in by_cue.values() for each in found}
    return [each for each in tested if each in kept]


def _adds_to(each: Tested, greater: Sequence[Tested]) -> bool:
    """Whether its link holds among rows that are alike in those other labels."""
    is_cluster = each.candidate.kind in ("style", "topic")  # which was cut to follow all the labels at once
    if is_cluster or (not each.label and any(other.label for other in greater)):
        return False
    strata = combinations(np.column_stack([other.sample.gold > 0 for other in greater]))
    left, z = pooled(*(rows[each.scope] for rows in (each.held, each.sample.gold == each.label, strata)))
    return bool(z >= OWN_Z and left >= LEFT_OF_A_SYMPTOM * each.link().log_odds)


def _described(tested: Sequence[Tested], texts: Texts, marks: pd.DataFrame) -> list[Suspect]:
    found: list[Suspect] = []
    for label, own in groupby(tested, _label):
        taken = {each.name for each in found}
        found += [
            replace(each, label=label, name=each.name + f" ({label})" * (each.name in taken))
            for each in described(list(own), texts, marks[label].to_numpy(int))
        ]
    return [replace(each, name=name) for each, name in zip(found, distinct_names(it.name for it in found), strict=True)]
