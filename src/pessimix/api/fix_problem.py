"""A user's tables as the rows that a fix works on."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pessimix.api.training_sets import TrainingSets, training_sets
from pessimix.cues.kinds import Cue
from pessimix.data.dataset import as_given, texts_of
from pessimix.data.label_map import match_labels
from pessimix.data.labels import canonical_labels
from pessimix.data.tables import Table, labelled_table, require_labels, source_of
from pessimix.errors import PessimixError, argument, warn
from pessimix.fixing.problem import Problem, Rows
from pessimix.model.manifest import Manifest


def under_model_labels(
    table: Table, columns: list[str], label: str, labels: list[str], names: Mapping[Any, Any] | None
) -> pd.DataFrame:
    """As `labelled_table` gives it, with each label as the model names it."""
    source = source_of(table, "The table")
    rows = labelled_table(table, columns, label, source)
    if rows.empty:
        raise PessimixError(f"There are no rows in {source_of(table, 'the table')}.")
    require_labels(rows["label"], source)
    label_map = match_labels(labels, names, rows["label"], source)
    if len(label_map.labels) < len(labels):
        raise PessimixError(f"{argument('map')} merges some of the model's labels, and training needs each of them.")
    own = {name: model_label for model_label, name in label_map.names.items()}
    return rows.assign(label=canonical_labels(rows["label"], label_map.labels).map(own).array)


def fix_problem(
    manifest: Manifest,
    table: pd.DataFrame,
    dev: pd.DataFrame | None,
    columns: list[str],
    label: str,
    cues: dict[str, Cue],
) -> tuple[TrainingSets, Problem]:
    params, data = manifest.training.get("params", {}), manifest.training.get("data", {})
    table, given_dev = as_given(table, columns, label), None if dev is None else as_given(dev, columns, label)
    # The model's own seed holds out the rows that its training did.
    sets = training_sets(table, given_dev, columns, label, params.get("seed", 0), labels=manifest.labels)
    if dev is None and sets.about("dev")["content"] != data.get("dev", {}).get("content"):
        warn(
            "A tenth of the rows is held out as dev. If the model was trained on them, the figures on dev flatter it. "
            f"Give rows that it has not seen with {argument('dev')}."
        )
    train, held_out = (
        Rows(texts_of(rows), pd.Index(manifest.labels).get_indexer(rows["label"]))
        for rows in (sets.tables["train"], sets.tables["dev"])
    )
    for name, cue in cues.items():
        if cue.needed_column and held_out.texts.column(cue.needed_column) is None:
            raise PessimixError(
                f'{source_of(dev, "The dev table")} has no column "{cue.needed_column}", so the cue "{name}" cannot be '
                f"checked on it. Add the column, or leave out {argument('dev')} to hold out a tenth of the rows."
            )
    balanced = bool(params.get("training", {}).get("balance_classes"))
    return sets, Problem(manifest.labels, cues, train, held_out, balanced)
