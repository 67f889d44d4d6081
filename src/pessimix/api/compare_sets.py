"""The labelled tables of a comparison, from a user's columns and label names to both models' answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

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
from pessimix.data.tables import Table, has_column, labelled_table, require_labels, source_of, text_table
from pessimix.errors import PessimixError, argument, warn
from pessimix.evaluation.paired_set import MappedAnswers, PairedSet
from pessimix.limits import MAX_GROUPS
from pessimix.names import distinct_names
from pessimix.predictors.base import Answers, Predictor

SIDES = ("BEFORE", "AFTER")
FEWEST_CLUSTERS = 20


def named_tables(given: Sequence[Any]) -> dict[str, Table]:
    """From tables, one list of them, or one dict of them by name."""
    if len(given) == 1 and isinstance(given[0], list | tuple):
        given = given[0]
    if len(given) == 1 and isinstance(given[0], Mapping):
        return {str(name): table for name, table in given[0].items()}
    sources = [source_of(table, f"table {number}") for number, table in enumerate(given, 1)]
    return dict(zip(distinct_names(Path(source).name for source in sources), given, strict=True))


@dataclass(frozen=True)
class CompareSet:
    name: str
    table: pd.DataFrame
    groups: dict[str, dict[str, np.ndarray]]
    cluster_names: pd.Series | None

    @classmethod
    def read(
        cls, given: Table, name: str, text: Sequence[str], label: str, groups: Sequence[str], cluster: str | None
    ) -> Self:
        table = labelled_table(given, text, label, name)
        if table.empty:
            raise PessimixError(f"{name} has no rows to compare the models on.")
        require_labels(table["label"], name)
        found = {column: _groups(given, column, name) for column in groups if has_column(given, column)}
        names = None
        if cluster is not None and has_column(given, cluster):
            names = text_table(given, [cluster], "cluster", name)[cluster]
        return cls(name, table, found, names)

    @cached_property
    def texts(self) -> Texts:
        return Texts(segments(self.table), other_columns(self.table))

    def label_maps(self, predictors: Sequence[Predictor], names: Mapping[Any, Any]) -> list[LabelMap]:
        """One for each model, onto the same labels. Each model takes the pairs in `names` that are about its labels."""
        maps, spellings = [], dict[str, str]()
        for side, predictor in zip(SIDES, predictors, strict=True):
            own = {key: name for key, name in names.items() if label_key(key) in map(label_key, predictor.labels)}
            try:
                maps.append(match_labels(predictor.labels, own, self.table["label"], self.name))
            except PessimixError as error:
                raise PessimixError(f"For {side}: {error}") from None
            spellings = {label_key(label): label for label in maps[-1].labels} | spellings
        labels = list(dict.fromkeys(spellings[label_key(label)] for each in maps for label in each.labels))
        return [
            LabelMap(each.model_labels, labels, {own: spellings[label_key(name)] for own, name in each.names.items()})
            for each in maps
        ]

    def answered_by(self, predictors: Sequence[Predictor], maps: Sequence[LabelMap]) -> PairedSet:
        gold = pd.Index(maps[0].labels).get_indexer(canonical_labels(self.table["label"], maps[0].labels))
        rows, columns, answers = len(gold), SEGMENT_COLUMNS[: len(self.texts.segments)], []
        for predictor, label_map in zip(predictors, maps, strict=True):
            chunks = (self.table.iloc[start : start + ROWS_PER_CHUNK] for start in range(0, rows, ROWS_PER_CHUNK))
            answered = answer_chunks(predictor, chunks, rows, columns)
            own = Answers.joined([by_rule[predictor.rule] for _, by_rule in answered])
            label_map.warn_if_permuted(label_map.confusion(own.chosen, gold))
            answers.append(MappedAnswers.of(label_map, own))
        read = predictors[0].read(self.texts)  # a cue past its maximum length cannot have pulled BEFORE
        return PairedSet(self.name, read, gold, answers[0], answers[1], self.groups, self._clusters())

    def _clusters(self) -> np.ndarray | None:
        if self.cluster_names is None:
            return None
        # With so few, no loss could ever be clear, and the gate would pass any model.
        if (count := self.cluster_names.nunique()) < FEWEST_CLUSTERS:
            warn(
                f"{self.name} has {count} clusters, and a test needs {FEWEST_CLUSTERS}. So its rows are tested one by "
                "one, and the result holds for these clusters only."
            )
            return None
        return clusters_of(self.texts.segments, self.cluster_names, self.name)

    def changed_rows(self, paired: PairedSet) -> pd.DataFrame:
        """The rows whose answer changed, in the table's order."""
        rows = np.flatnonzero(paired.before.chosen != paired.after.chosen)
        labels, picked = np.array(paired.labels, object), self.table.iloc[rows]
        index = picked.index if pd.api.types.is_integer_dtype(picked.index) else list(map(str, picked.index))
        outcomes = [paired.right_after[rows], paired.right_before[rows]]
        return pd.DataFrame(
            {
                "set": self.name,
                "row": index,
                **{column: picked[column].array for column in SEGMENT_COLUMNS if column in picked},
                "label": labels[paired.gold[rows]],
                "before": labels[paired.before.chosen[rows]],
                "after": labels[paired.after.chosen[rows]],
                "outcome": np.select(outcomes, ["now right", "now wrong"], "still wrong"),
            }
        )


def _groups(table: Table, column: str, name: str) -> dict[str, np.ndarray]:
    groups = rows_by_group(text_table(table, [column], "group", name)[column])
    if len(groups) > MAX_GROUPS:
        raise PessimixError(
            f'{name} has {len(groups):,} different values in "{column}", and the limit for {argument("group")} is '
            f"{MAX_GROUPS:,}. Name a column whose values many rows share."
        )
    return groups
