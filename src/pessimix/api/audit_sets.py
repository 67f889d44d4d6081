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
from pessimix.errors import PessimixError, argument, warn
from pessimix.files import fingerprint
from pessimix.model.readability import check_readable
from pessimix.predictors.base import Predictor
from pessimix.predictors.column import ColumnPredictor, labels_of_answers
from pessimix.predictors.opening import as_predictor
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
        label: Sequence[str],
        names: Mapping[Any, Any] | None,
        predictions: Sequence[str],
        cluster: str | None,
    ) -> Self:
        name = source_of(given, f"the {role} table")
        if len(label) > 1:
            raise PessimixError(f"Rows with one label need one column in {argument('ood_label')}, not several.")
        table = labelled_table(given, text, label[0], name, prefix="ood_" * (role == "ood"))
        if table.empty:
            raise PessimixError(f"{name} has no rows to audit.")
        require_labels(table["label"], name)
        if len(predictions) > 1:
            raise PessimixError(f"Rows with one label need one column in {argument('predictions')}, not several.")
        if predictions:
            table[ANSWER] = text_table(given, predictions, "predictions", name)[predictions[0]].array
            require_labels(table[ANSWER], name, "prediction")
        return cls(role, name, with_cluster(table, given, cluster, name), names or {})

    @staticmethod
    def of_columns(sets: Sequence[Any], columns: Sequence[str]) -> Predictor:
        """The model that gave these tables' columns of answers, with the labels of them all."""
        answers = pd.concat([each.table[ANSWER] for each in sets]).rename(columns[0])
        names = {own: other for each in sets[::-1] for own, other in each.names.items()}
        gold = {label for each in sets for label in each.table["label"]}
        return ColumnPredictor(labels_of_answers(answers, gold, names), sets[0].table[ANSWER])

    def opened(self, model: Any, rule: str | None, **options: Any) -> Predictor:
        return as_predictor(model, rule, **options)

    def as_probed(self, predictor: Predictor) -> Predictor:
        """With a column of scores for each class of each task."""
        return predictor

    def matched_to(self, predictor: Predictor) -> Self:
        """With its labels spelled as the model's are, once mapped."""
        label_map = match_labels(predictor.labels, self.names, self.table["label"], self.name)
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

    def answered_by(
        self, predictor: Predictor, beside: Mapping[str, Predictor], cache: Path | None
    ) -> list[AnsweredSet]:
        """One for each task."""
        if ANSWER in self.table:
            predictor = ColumnPredictor(predictor.labels, self.table[ANSWER])
        answered = self._answered(predictor, beside, cache)
        answered.label_map.warn_if_permuted(answered.label_map.confusion(answered.answers, answered.gold))
        return [answered]

    def _answered(self, predictor: Predictor, beside: Mapping[str, Predictor], cache: Path | None) -> AnsweredSet:
        if network := predictor.differentiable:
            check_readable(network.tokenizer, segments(self.table), self.name, refuse=self.role == "iid")
        counting = Counting(*(self.table[column].to_numpy() for column in (REPEATS, CLUSTER, FILES)))
        answered = AnsweredSet.of(predictor, Path(self.name).name, self.table, self.names, counting, cache)
        for name, other in beside.items():
            answered.shown[name] = answers_of(other, texts_of(self.table), answered.name, cache)[0][other.rule]
        if cut := answered.truncated.sum():
            warn(f"{self.name}: {cut:,} of {len(self.table):,} rows were longer than the model reads, and were cut.")
        return answered


def with_cluster(table: pd.DataFrame, given: Table, cluster: str | None, name: str) -> pd.DataFrame:
    if cluster is None or not has_column(given, cluster):
        return table
    return table.assign(**{CLUSTER: text_table(given, [cluster], "cluster", name)[cluster].array})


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
