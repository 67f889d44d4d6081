"""The labelled tables of a comparison, from a user's columns and label names to both models' answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd

from pessimix.api.evaluate import ROWS_PER_CHUNK
from pessimix.api.streaming import answer_chunks
from pessimix.cues.texts import Texts
from pessimix.data.clusters import clusters_of
from pessimix.data.dataset import SEGMENT_COLUMNS, other_columns, segments
from pessimix.data.groups import rows_by_group
from pessimix.data.label_map import LabelMap, match_labels
from pessimix.data.labels import canonical_labels, label_key
from pessimix.data.several_labels import SeveralLabels, classes_of
from pessimix.data.tables import Table, has_column, labelled_table, require_labels, source_of, text_table
from pessimix.errors import PessimixError, argument, warn
from pessimix.evaluation.paired_set import MappedAnswers, PairedSet
from pessimix.limits import MAX_GROUPS
from pessimix.names import distinct_names
from pessimix.predictors.base import Answers, Predictor
from pessimix.predictors.one_label import answers_for, places_of

SIDES = ("BEFORE", "AFTER")
FEWEST_CLUSTERS = 20
Match = TypeVar("Match")


def named_tables(given: Sequence[Any]) -> dict[str, Table]:
    """From tables, one list of them, or one dict of them by name."""
    if len(given) == 1 and isinstance(given[0], list | tuple):
        given = given[0]
    if len(given) == 1 and isinstance(given[0], Mapping):
        return {str(name): table for name, table in given[0].items()}
    sources = [source_of(table, f"table {number}") for number, table in enumerate(given, 1)]
    return dict(zip(distinct_names(Path(source).name for source in sources), given, strict=True))


class Task(NamedTuple):
    """What a table's rows are judged on. Each list has BEFORE's and AFTER's."""

    label: str | None  # where rows have several
    gold: np.ndarray
    maps: list[LabelMap]
    places: Sequence[list[int]] = ()  # of that label among a model's outputs

    def has_class(self, name: str) -> bool:
        """Whether its rows have two classes, and this is either model's name for one of them, or the table's."""
        present = {self.maps[0].labels[number] for number in np.unique(self.gold)}
        names = [it for each in self.maps for pair in each.names.items() if pair[1] in present for it in pair]
        return len(present) == 2 and label_key(name) in map(label_key, names)


def _for_each_side(
    predictors: Sequence[Predictor], names: Mapping[Any, Any], match: Callable[[list[str], dict[Any, Any]], Match]
) -> list[Match]:
    """`match` is given each model's labels, and the pairs in `names` that are about them."""
    found = []
    for side, predictor in zip(SIDES, predictors, strict=True):
        own = {key: name for key, name in names.items() if label_key(key) in map(label_key, predictor.labels)}
        try:
            found.append(match(predictor.labels, own))
        except PessimixError as error:
            raise PessimixError(f"For {side}: {error}") from None
    return found


@dataclass(frozen=True)
class CompareSet:
    name: str
    table: pd.DataFrame
    groups: dict[str, dict[str, np.ndarray]]
    clusters: np.ndarray | None
    several: SeveralLabels | None  # where rows have several labels. The table then has none

    @classmethod
    def read(
        cls,
        given: Table,
        name: str,
        text: Sequence[str],
        label: Sequence[str],
        is_several: bool,
        groups: Sequence[str],
        cluster: str | None,
    ) -> Self:
        several = SeveralLabels.read(given, text, label, name) if is_several else None
        table = several.rows if several else labelled_table(given, text, label[0], name)
        if table.empty:
            raise PessimixError(f"{name} has no rows to compare the models on.")
        if not several:
            require_labels(table["label"], name)
        found = {column: _groups(given, column, name) for column in groups if has_column(given, column)}
        clusters = None
        if cluster is not None and has_column(given, cluster):
            clusters = _clusters(table, text_table(given, [cluster], "cluster", name)[cluster], name)
        return cls(name, table, found, clusters, several)

    @cached_property
    def texts(self) -> Texts:
        return Texts(segments(self.table), other_columns(self.table))

    def _only_task(self, predictors: Sequence[Predictor], names: Mapping[Any, Any]) -> Task:
        """With both models' labels mapped onto the same ones."""
        spellings = dict[str, str]()
        maps = _for_each_side(
            predictors, names, lambda own, pairs: match_labels(own, pairs, self.table["label"], self.name)
        )
        for each in maps:
            spellings = {label_key(label): label for label in each.labels} | spellings
        labels = list(dict.fromkeys(spellings[label_key(label)] for each in maps for label in each.labels))
        maps = [
            LabelMap(each.model_labels, labels, {own: spellings[label_key(name)] for own, name in each.names.items()})
            for each in maps
        ]
        return Task(None, pd.Index(labels).get_indexer(canonical_labels(self.table["label"], labels)), maps)

    def tasks(self, predictors: Sequence[Predictor], names: Mapping[Any, Any], wanted: Sequence[str]) -> list[Task]:
        """One for each of the `wanted` labels, where rows have several."""
        if not (several := self.several):
            return [self._only_task(predictors, names)]
        places = _for_each_side(predictors, names, lambda own, pairs: places_of(own, wanted, pairs, self.name))
        same = {label: LabelMap(two := classes_of(label), two, dict(zip(two, two, strict=True))) for label in wanted}
        return [
            Task(each, several.has(each).astype(int), [same[each]] * 2, [at[each] for at in places]) for each in wanted
        ]

    def answered_by(self, predictors: Sequence[Predictor], tasks: Sequence[Task], read: Texts) -> Iterator[PairedSet]:
        """Each model is asked once, for all the tasks."""
        answers = list(map(self._answers, predictors))
        for task in tasks:
            own = list(map(answers_for, answers, task.places)) if task.places else answers
            for label_map, each in zip(task.maps, own, strict=True) if not task.places else ():
                label_map.warn_if_permuted(label_map.confusion(each.chosen, task.gold))
            before, after = map(MappedAnswers.of, task.maps, own)
            yield PairedSet(self.name, read, task.gold, before, after, self.groups, self.clusters, task.label)

    def _answers(self, predictor: Predictor) -> Answers:
        rows, columns = len(self.table), SEGMENT_COLUMNS[: len(self.texts.segments)]
        chunks = (self.table.iloc[start : start + ROWS_PER_CHUNK] for start in range(0, rows, ROWS_PER_CHUNK))
        return Answers.joined(
            [by_rule[predictor.rule] for _, by_rule in answer_chunks(predictor, chunks, rows, columns)]
        )


def _clusters(table: pd.DataFrame, names: pd.Series, name: str) -> np.ndarray | None:
    # With so few, no loss could ever be clear, and the gate would pass any model.
    if (count := names.nunique()) < FEWEST_CLUSTERS:
        warn(
            f"{name} has {count} clusters, and a test needs {FEWEST_CLUSTERS}. So its rows are tested one by one, and "
            "the result holds for these clusters only."
        )
        return None
    return clusters_of(segments(table), names, name)


def _groups(table: Table, column: str, name: str) -> dict[str, np.ndarray]:
    groups = rows_by_group(text_table(table, [column], "group", name)[column])
    if len(groups) > MAX_GROUPS:
        raise PessimixError(
            f'{name} has {len(groups):,} different values in "{column}", and the limit for {argument("group")} is '
            f"{MAX_GROUPS:,}. Name a column whose values many rows share."
        )
    return groups
