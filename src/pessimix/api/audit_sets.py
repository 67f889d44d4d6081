"""The labelled tables of an audit, from a user's columns and label names to a predictor's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from pessimix.data.clusters import CLUSTER
from pessimix.data.dataset import segments
from pessimix.data.label_map import match_labels
from pessimix.data.labels import canonical_labels
from pessimix.data.tables import Table, has_column, labelled_table, require_labels, source_of, text_table
from pessimix.errors import PessimixError, warn
from pessimix.model.readability import check_readable
from pessimix.predictors.base import Predictor
from pessimix.predictors.column import ColumnPredictor, labels_of_answers
from pessimix.shortcuts.answered import AnsweredSet

ANSWER = "answer"


@dataclass(frozen=True)
class AuditSet:
    role: str  # iid or ood
    name: str
    table: pd.DataFrame
    names: Mapping[Any, Any]  # the model's label -> the table's

    @classmethod
    def read(
        cls,
        given: Table,
        role: str,
        text: Sequence[str],
        label: str,
        names: Mapping[Any, Any] | None,
        predictions: str | None,
        cluster: str | None,
    ) -> Self:
        name = source_of(given, f"the {role} table")
        table = labelled_table(given, text, label, name, prefix="ood_" * (role == "ood"))
        if table.empty:
            raise PessimixError(f"{name} has no rows to audit.")
        require_labels(table["label"], name)
        if predictions is not None:
            table[ANSWER] = text_table(given, [predictions], "predictions", name)[predictions].array
            require_labels(table[ANSWER], name, "prediction")
        if cluster is not None and has_column(given, cluster):
            table[CLUSTER] = text_table(given, [cluster], "cluster", name)[cluster].array
        return cls(role, name, table, names or {})

    def matched_to(self, labels: Sequence[str]) -> Self:
        """With its labels spelled as the model's are, once mapped."""
        label_map = match_labels(labels, self.names, self.table["label"], self.name)
        table = self.table.assign(label=canonical_labels(self.table["label"], label_map.labels).array)
        return replace(self, table=table, names=label_map.names)

    def answered_by(self, predictor: Predictor, cache: Path | None) -> AnsweredSet:
        if ANSWER in self.table:
            predictor = ColumnPredictor(predictor.labels, self.table[ANSWER])
        if network := predictor.differentiable:
            check_readable(network.tokenizer, segments(self.table), self.name, refuse=self.role == "iid")
        answered = AnsweredSet.of(predictor, Path(self.name).name, self.table, self.names, cache)
        answered.label_map.warn_if_permuted(answered.label_map.confusion(answered.answers, answered.gold))
        if cut := answered.truncated.sum():
            warn(f"{self.name}: {cut:,} of {len(self.table):,} rows were longer than the model reads, and were cut.")
        return answered


def column_predictor(sets: Sequence[AuditSet], column: str) -> ColumnPredictor:
    """Of the first set's answers, with the labels of them all."""
    answers = pd.concat([each.table[ANSWER] for each in sets]).rename(column)
    names = {own: other for each in sets[::-1] for own, other in each.names.items()}
    gold = {label for each in sets for label in each.table["label"]}
    return ColumnPredictor(labels_of_answers(answers, gold, names), sets[0].table[ANSWER])
