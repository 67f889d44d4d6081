"""The labelled tables of an audit, from a user's columns and label names to a predictor's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from pessimix.config.audit import MiningSettings
from pessimix.cues.texts import Row, Texts
from pessimix.data.clusters import CLUSTER, clusters_of_repeats
from pessimix.data.dataset import segments, texts_of
from pessimix.data.label_map import match_labels
from pessimix.data.labels import canonical_labels
from pessimix.data.repeats import repeat_numbers
from pessimix.data.tables import Table, has_column, labelled_table, require_labels, source_of, text_table
from pessimix.errors import PessimixError, warn
from pessimix.files import fingerprint
from pessimix.model.readability import check_readable
from pessimix.predictors.base import Predictor
from pessimix.predictors.column import ColumnPredictor, labels_of_answers
from pessimix.shortcuts.answered import AnsweredSet, answers_of
from pessimix.shortcuts.counting import Counting

# Columns that an audit adds to a table.
ANSWER, REPEATS, FILES = "answer", "repeats", "files"


@dataclass(frozen=True)
class AuditSet:
    role: str  # iid, ood or search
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

    def to_search(self, count: int, seed: int) -> pd.DataFrame:
        """Different texts, ordered by hash so that a larger sample begins with the one that is in the cache."""
        distinct = self.table.drop_duplicates(REPEATS)
        hashes = [fingerprint([seed, row]) for row in Texts(segments(distinct)).rows]
        return distinct.iloc[np.argsort(hashes)[:count]]

    def without(self, searched: pd.DataFrame) -> Self:
        """The tests are fair only on texts that did not suggest a candidate."""
        if (table := self.table[~self.table[REPEATS].isin(searched[REPEATS])]).empty:
            raise PessimixError(
                f"Every text of {self.name} is searched for candidates, so none is left to test them. "
                "Give more rows, or search fewer examples."
            )
        return replace(self, table=table)

    def answered_by(self, predictor: Predictor, beside: Mapping[str, Predictor], cache: Path | None) -> AnsweredSet:
        if ANSWER in self.table:
            predictor = ColumnPredictor(predictor.labels, self.table[ANSWER])
        if network := predictor.differentiable:
            check_readable(network.tokenizer, segments(self.table), self.name, refuse=self.role == "iid")
        counting = Counting(*(self.table[column].to_numpy() for column in (REPEATS, CLUSTER, FILES)))
        answered = AnsweredSet.of(predictor, Path(self.name).name, self.table, self.names, counting, cache)
        for name, other in beside.items():
            answered.shown[name] = answers_of(other, texts_of(self.table), answered.name, cache)[0][other.rule]
        answered.label_map.warn_if_permuted(answered.label_map.confusion(answered.answers, answered.gold))
        if cut := answered.truncated.sum():
            warn(f"{self.name}: {cut:,} of {len(self.table):,} rows were longer than the model reads, and were cut.")
        return answered


def with_repeats(sets: Sequence[AuditSet]) -> list[AuditSet]:
    """With numbers for the texts that repeat one another, in one table or across them, and for the clusters."""
    repeats = repeat_numbers(Texts.joined([Texts(segments(each.table)) for each in sets]).segments)
    parts = np.split(repeats, np.cumsum([len(each.table) for each in sets])[:-1])
    files = np.bincount(
        np.concatenate([np.unique(part) for each, part in zip(sets, parts, strict=True) if each.role != "search"]),
        minlength=len(repeats),
    )
    found = []
    for each, part in zip(sets, parts, strict=True):
        clusters = clusters_of_repeats(part, each.table.get(CLUSTER), each.name)
        found.append(replace(each, table=each.table.assign(**{REPEATS: part, CLUSTER: clusters, FILES: files[part]})))
    return found


def set_aside(sets: Mapping[str, AuditSet], settings: MiningSettings) -> tuple[dict[Row, str], dict[str, AuditSet]]:
    """The rows for attribution to search, with their labels, and the sets without them."""
    source = sets.get("search", sets["iid"])
    count = settings.examples if "search" in sets else min(settings.examples, source.table[REPEATS].nunique() // 2)
    rows = source.to_search(count, settings.seed)
    left = {role: each.without(rows) for role, each in sets.items() if role != "search"}
    return dict(zip(Texts(segments(rows)).rows, rows["label"], strict=True)), left


def column_predictor(sets: Sequence[AuditSet], column: str) -> ColumnPredictor:
    """Of the first set's answers, with the labels of them all."""
    answers = pd.concat([each.table[ANSWER] for each in sets]).rename(column)
    names = {own: other for each in sets[::-1] for own, other in each.names.items()}
    gold = {label for each in sets for label in each.table["label"]}
    return ColumnPredictor(labels_of_answers(answers, gold, names), sets[0].table[ANSWER])
