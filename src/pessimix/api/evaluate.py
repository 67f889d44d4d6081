"""`pessimix.evaluate`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.api.streaming import answer_chunks
from pessimix.config.settings import DEFAULT_RULE, RULES, DeviceSettings
from pessimix.data.dataset import SEGMENT_COLUMNS
from pessimix.data.label_map import match_labels
from pessimix.data.spool import Spool
from pessimix.data.tables import Table, labelled_table, require_labels, source_of, text_table
from pessimix.errors import PessimixError
from pessimix.evaluation.metrics import Meter, Metrics
from pessimix.files import write_json
from pessimix.model.manifest import choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.opening import as_predictor, manifest_of

ROWS_PER_CHUNK = 4096
TITLES = {"accuracy": "accuracy", "balanced_accuracy": "balanced", "macro_f1": "macro-F1", "auc": "AUC"}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The number of `rows`, and each rule's metrics in `rules`."""

    rows: int
    rules: dict[str, Metrics]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def to_frame(self) -> pd.DataFrame:
        """A row for each rule."""
        return pd.DataFrame.from_dict(self.to_json()["rules"], orient="index")[list(TITLES)].astype(float)

    def write(self, folder: str | Path) -> None:
        write_json(Path(folder, "evaluation.json"), self.to_json())

    def __repr__(self) -> str:
        return f"{self.rows:,} rows\n{self._in_points().to_string(na_rep='-', col_space=9)}"

    def _repr_html_(self) -> str:
        return f"<p>{self.rows:,} rows</p>{self._in_points().to_html(na_rep='-')}"

    def _in_points(self) -> pd.DataFrame:
        table = (100 * self.to_frame()).round(1).rename(columns=TITLES)
        if all(metrics is self.rules[DEFAULT_RULE] for metrics in self.rules.values()):  # it has no rules to tell apart
            return table.head(1).set_axis([""])
        return table.rename_axis(columns="rule")


@obeys_trust_remote_code
def evaluate(
    model: Any,
    table: Table,
    *,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    map: Mapping[Any, Any] | None = None,
    labels: Iterable[Any] | None = None,
    tokenizer: Any = None,
    device: str = "auto",
    precision: str = "auto",
    trust_remote_code: bool = False,
) -> Evaluation:
    """Score a model on a labelled table, under every rule. `map` gives the table's name for a label of the model."""
    columns, label = choose_columns(manifest_of(model), text, label)
    chunks = table if isinstance(table, Spool) else [table]
    name, found = "The table", []
    for chunk in chunks:
        name, gold = source_of(chunk, name), text_table(chunk, [label], "label")[label]
        require_labels(gold, name)
        found.append(gold.drop_duplicates())
    if not len(table):
        raise PessimixError(f"{name} has no rows to score.")
    predictor = as_predictor(
        model, None, DeviceSettings(device, precision), labels=labels, tokenizer=tokenizer, columns=columns
    )
    label_map = match_labels(predictor.labels, map, pd.concat(found), name)

    def labelled() -> Iterator[pd.DataFrame]:
        for chunk in chunks:
            whole = labelled_table(chunk, columns, label, name, label_map.labels)
            yield from (whole.iloc[start : start + ROWS_PER_CHUNK] for start in range(0, len(whole), ROWS_PER_CHUNK))

    meters: dict[str, Meter] = defaultdict(lambda: Meter(label_map))
    for chunk, by_rule in answer_chunks(predictor, labelled(), len(table), SEGMENT_COLUMNS[: len(columns)]):
        for rule, answers in by_rule.items():
            meters[rule].add(answers, label_map.gold(chunk))
    label_map.warn_if_permuted(meters[predictor.rule].confusion)
    measured = {rule: meter.metrics() for rule, meter in meters.items()}
    # Every model is listed under each rule, though one with no experts answers alike under all.
    return Evaluation(len(table), dict.fromkeys(RULES, next(iter(measured.values()))) | measured)
