"""`pessimix.evaluate`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.api.streaming import answer_chunks
from pessimix.config.settings import DEFAULT_RULE, RULES, DeviceSettings
from pessimix.cues.texts import Row, Texts
from pessimix.data.dataset import SEGMENT_COLUMNS, segments
from pessimix.data.label_map import LabelMap, match_labels
from pessimix.data.several_labels import classes_of, marks_of
from pessimix.data.spool import Spool
from pessimix.data.tables import Table, labelled_table, require_labels, source_of, text_table, unlabelled_table
from pessimix.errors import PessimixError
from pessimix.evaluation.metrics import LabelMetrics, Meter, Metrics, over_labels
from pessimix.files import write_json
from pessimix.model.manifest import choose_several
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.names import Label, shorten
from pessimix.predictors.one_label import answers_for, places_of
from pessimix.predictors.opening import as_predictor, manifest_of
from pessimix.predictors.requests import allow_requests
from pessimix.predictors.several_labels import is_several, open_several

ROWS_PER_CHUNK = 4096
REPLIES_SHOWN = 5
TITLES = {"accuracy": "accuracy", "balanced_accuracy": "balanced", "macro_f1": "macro-F1", "auc": "AUC"}
LABEL_TITLES = {"precision": "precision", "recall": "recall", "f1": "F1", "balanced_accuracy": "balanced", "auc": "AUC"}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The number of `rows`, and each rule's metrics in `rules`.

    With several labels those are means, and `labels` has each one's own, the lowest F1 first. `unanswered` counts the
    rows on which the model said something that is no label, and `replies` has the commonest of those, with their rows.
    """

    rows: int
    rules: dict[str, Metrics]
    labels: dict[str, LabelMetrics] = field(default_factory=dict)
    unanswered: int = 0
    replies: dict[str, int] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def to_frame(self) -> pd.DataFrame:
        """A row for each rule or, with several labels, for each label."""
        if self.labels:
            return pd.DataFrame.from_dict(self.to_json()["labels"], orient="index").astype(float).astype({"rows": int})
        return pd.DataFrame.from_dict(self.to_json()["rules"], orient="index")[list(TITLES)].astype(float)

    def write(self, folder: str | Path) -> None:
        write_json(Path(folder, "evaluation.json"), self.to_json())

    def __repr__(self) -> str:
        return "\n".join([f"{self.rows:,} rows", self._in_points().to_string(na_rep="-", col_space=9), *self._notes()])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(line)}</p>" for line in self._notes())
        return f"<p>{self.rows:,} rows</p>{self._in_points().to_html(na_rep='-')}{notes}"

    def _in_points(self) -> pd.DataFrame:
        table = self.to_frame()
        if self.labels:
            points = (100 * table[list(LABEL_TITLES)]).round(1).rename(columns=LABEL_TITLES)
            return pd.concat([table["rows"], points], axis=1).rename(index=shorten)
        table = (100 * table).round(1).rename(columns=TITLES)
        if all(metrics is self.rules[DEFAULT_RULE] for metrics in self.rules.values()):  # it has no rules to tell apart
            return table.head(1).set_axis([""])
        return table.rename_axis(columns="rule")

    def _notes(self) -> list[str]:
        if self.labels and (mean := self.rules[DEFAULT_RULE]).recall:
            return [f"Macro-F1 is {100 * mean.macro_f1:.1f}, over the labels that have rows."]
        if not self.unanswered:
            return []
        heading = f"No answer on {self.unanswered:,} of the {self.rows:,} rows, which count as wrong. The model said:"
        return [heading, *(f"  {count:,} × {shorten(reply, 200)}" for reply, count in self.replies.items())]


@obeys_trust_remote_code
def evaluate(
    model: Any,
    table: Table,
    *,
    text: str | Sequence[str] | None = None,
    label: Label | None = None,
    map: Mapping[Any, Any] | None = None,
    labels: Iterable[Any] | None = None,
    tokenizer: Any = None,
    device: str = "auto",
    precision: str = "auto",
    trust_remote_code: bool = False,
    max_requests: int | None = None,
    cache: str | Path | None = None,
) -> Evaluation:
    """Score a model on a labelled table, under every rule. `map` gives the table's name for a label of the model.

    `label` is a column of classes or of lists, or several yes/no columns. A prompt or a function is asked about at most
    `max_requests` rows, and its answers are kept in the folder `cache`.
    """
    columns, named = choose_several(manifest_of(model), text, label)
    given = _Given(table if isinstance(table, Spool) else [table], columns, named)
    opening: dict[str, Any] = {"labels": labels, "tokenizer": tokenizer, "columns": columns, "cache": cache}
    opening["device"] = DeviceSettings(device, precision)
    if is_several(given.labels(distinct=True), named, model, labels, map):
        return _of_several(model, given, map, max_requests, opening)

    found = []
    for chunk in given.chunks:
        require_labels(gold := text_table(chunk, named, "label")[named[0]], given.name)
        found.append(gold.drop_duplicates())
    if not len(table):
        raise PessimixError(f"{given.name} has no rows to score.")
    predictor = as_predictor(model, **opening)
    label_map = match_labels(predictor.labels, map, pd.concat(found), given.name)
    allow_requests([predictor], given.rows(), max_requests)

    meters: dict[str, Meter] = defaultdict(lambda: Meter(label_map))
    parts = _in_parts(labelled_table(chunk, columns, named[0], given.name, label_map.labels) for chunk in given.chunks)
    replies = Counter[str]()
    for part, by_rule in answer_chunks(predictor, parts, len(table), SEGMENT_COLUMNS[: len(columns)]):
        replies.update(by_rule[predictor.rule].replies.values())
        for rule, answers in by_rule.items():
            meters[rule].add(answers, label_map.gold(part))
    label_map.warn_if_permuted(meters[predictor.rule].confusion)
    measured = {rule: meter.metrics() for rule, meter in meters.items()}
    # Every model is listed under each rule, though one with no experts answers alike under all.
    rules = dict.fromkeys(RULES, next(iter(measured.values()))) | measured
    return Evaluation(len(table), rules, {}, replies.total(), dict(replies.most_common(REPLIES_SHOWN)))


@dataclass(frozen=True)
class _Given:
    """A table, or a file's chunks, which can be read more than once."""

    chunks: Spool | list[Table]
    text: list[str]
    label: list[str]

    @cached_property
    def name(self) -> str:
        return source_of(next(iter(self.chunks)), "The table")

    def labels(self, distinct: bool = False) -> Table:
        """A table that has the label columns. A file's texts stay on disk."""
        if not isinstance(self.chunks, Spool):
            return self.chunks[0]
        return pd.concat(each[self.label].drop_duplicates() if distinct else each[self.label] for each in self.chunks)

    def unlabelled(self) -> Iterator[pd.DataFrame]:
        return (unlabelled_table(chunk, self.text, self.label, self.name, "") for chunk in self.chunks)

    def rows(self) -> Iterator[Row]:
        return (row for chunk in self.unlabelled() for row in Texts(segments(chunk)).rows)


def _of_several(
    model: Any, given: _Given, names: Mapping[Any, Any] | None, max_requests: int | None, opening: dict[str, Any]
) -> Evaluation:
    marks, _ = marks_of(given.labels(), given.label, given.name)
    predictor = open_several(model, list(marks), **opening)
    places = places_of(predictor.labels, list(marks), names, given.name)
    allow_requests([predictor], given.rows(), max_requests)

    meters, done = {label: Meter(LabelMap.same(classes_of(label))) for label in places}, 0
    columns = SEGMENT_COLUMNS[: len(given.text)]
    for part, by_rule in answer_chunks(predictor, _in_parts(given.unlabelled()), len(marks), columns):
        gold = marks.iloc[done : (done := done + len(part))]
        for label, meter in meters.items():
            meter.add(answers_for(by_rule[predictor.rule], places[label]), gold[label].to_numpy(int))
    measured = {label: meter.label_metrics() for label, meter in meters.items()}
    measured = dict(sorted(measured.items(), key=lambda item: (item[1].f1 is None, item[1].f1 or 0)))
    return Evaluation(len(marks), dict.fromkeys(RULES, over_labels(measured)), measured)


def _in_parts(tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for table in tables:
        yield from (table.iloc[start : start + ROWS_PER_CHUNK] for start in range(0, len(table), ROWS_PER_CHUNK))
