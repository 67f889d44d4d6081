"""A user's table and cues as the problem that a fix works on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.api.training_sets import TrainingSets, training_sets
from pessimix.cues.kinds import Cue, FunctionCue, cue_from_json
from pessimix.cues.named import GivenCues, named_cues
from pessimix.cues.texts import Texts
from pessimix.data.dataset import segments
from pessimix.data.label_map import match_labels
from pessimix.data.labels import canonical_labels
from pessimix.data.tables import Table, require_labels, source_of, text_table
from pessimix.errors import PessimixError, argument, inform, warn
from pessimix.fixing.problem import Problem, Rows
from pessimix.model.manifest import Manifest
from pessimix.predictors.opening import fix_record_of


def read_cues(given: GivenCues, model: Any, table: Table, columns: list[str]) -> dict[str, Cue]:
    """With those of an earlier fix, which training on the same rows would bring back."""
    cells, name = text_table(table, columns), source_of(table, "the table")
    if cells.empty:
        raise PessimixError(f"There are no rows in {name}.")
    texts = Texts([cells[column].tolist() for column in columns])
    cues = named_cues(given, columns, texts)
    place = f"The cues file {given}" if isinstance(given, str | Path) else argument("cues")
    if not cues:
        raise PessimixError(
            f"{place} names no cue, so there is nothing to remove. An audit lists only proven shortcuts there: add the "
            "words that the model should ignore, or in its cues.yaml uncomment some that the model relies on."
        )
    if len(unmatched := [key for key, cue in cues.items() if not len(cue.rows(texts))]) == len(cues):
        raise PessimixError(f"{place} matches no row of {name}. Check the words' spelling, and the text column.")
    if unmatched:
        warn(f"No row of {name} holds these cues: {', '.join(unmatched)}. Check their spelling.")
    recorded = {entry["name"]: cue_from_json(entry) for entry in (fix_record_of(model) or {}).get("cues", ())}
    earlier = {
        key: cue for key, cue in recorded.items() if cue not in cues.values() and not isinstance(cue, FunctionCue)
    }
    if earlier:
        inform(f"The cues of the model's earlier fix stay removed: {', '.join(earlier)}.")
    return {key + " (earlier)" * (key in cues): cue for key, cue in earlier.items()} | cues


def fix_problem(
    manifest: Manifest,
    table: Table,
    dev: Table | None,
    columns: list[str],
    label: str,
    names: Mapping[Any, Any] | None,
    cues: dict[str, Cue],
) -> tuple[TrainingSets, Problem]:
    def with_model_labels(given: Table) -> pd.DataFrame:
        cells, source = text_table(given, columns), source_of(given, "The table")
        gold = text_table(given, [label], "label")[label]
        require_labels(gold, source)
        label_map = match_labels(manifest.labels, names, gold, source)
        if len(label_map.labels) < len(manifest.labels):
            raise PessimixError(
                f"{argument('map')} merges some of the model's labels, and training needs each of them."
            )
        own = {name: model_label for model_label, name in label_map.names.items()}
        return cells.assign(**{label: canonical_labels(gold, label_map.labels).map(own).array})

    # The model's own seed holds out the rows that its training did.
    params, data = manifest.training.get("params", {}), manifest.training.get("data", {})
    given_dev = None if dev is None else with_model_labels(dev)
    sets = training_sets(
        with_model_labels(table), given_dev, columns, label, params.get("seed", 0), labels=manifest.labels
    )
    if dev is None and sets.about("dev")["content"] != data.get("dev", {}).get("content"):
        warn(
            "A tenth of the rows is held out as dev. If the model was trained on them, the figures on dev flatter it. "
            f"Give rows that it has not seen with {argument('dev')}."
        )
    train, held_out = (
        Rows(Texts(segments(rows)), pd.Index(manifest.labels).get_indexer(rows["label"]))
        for rows in (sets.tables["train"], sets.tables["dev"])
    )
    balanced = bool(params.get("training", {}).get("balance_classes"))
    return sets, Problem(manifest.labels, cues, train, held_out, balanced)
