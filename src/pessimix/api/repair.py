"""`pessimix.repair`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pessimix.api.fix_cues import read_cues
from pessimix.config.cues import GivenCues
from pessimix.config.settings import REPAIR_REMEDIES, require_range
from pessimix.cues.texts import Texts
from pessimix.data.changes import Changes
from pessimix.data.dataset import texts_of
from pessimix.data.several_labels import SeveralLabels, require_some
from pessimix.data.tables import Table, labelled_table, require_labels, source_of
from pessimix.errors import PessimixError, argument, inform
from pessimix.fixing.plain_rows import PlainRows
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.repair import repair_for
from pessimix.fixing.several_labels import repair_several
from pessimix.limits import MAX_CLASSES, MAX_SEED, MIN_CLASSES
from pessimix.names import Label, label_columns
from pessimix.predictors.several_labels import is_several


def repair(
    table: Table,
    *,
    text: str | Sequence[str],
    label: Label,
    cues: GivenCues,
    remedy: str = "auto",
    strength: float = 1.0,
    seed: int = 0,
) -> pd.DataFrame:
    """A copy of the table in which these cues no longer give the label away, to train on in any trainer.

    It has the table's rows in their order, then any added ones, each under the index of the row that it was made from.
    It gains `weight`, for each row's loss, and `repair`, which is kept, edited or added. The remedy offset also gives
    `offset_LABEL` for each label, to add to the logits in training. With several labels, no row is added.
    """
    changes = repair_changes(table, text, label, cues, remedy, strength, seed)
    if not isinstance(table, pd.DataFrame):
        table = table.with_format("arrow")[:].to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    return changes.to_frame(table)


def repair_changes(
    table: Table, text: str | Sequence[str], label: Label, cues: GivenCues, remedy: str, strength: float, seed: int
) -> Changes:
    if remedy not in REPAIR_REMEDIES:
        raise PessimixError(f'A table cannot hold the remedy "{remedy}". Choose one of {", ".join(REPAIR_REMEDIES)}.')
    require_range(argument("strength"), strength, 0, 1)
    require_range(argument("seed"), seed, 0, MAX_SEED)
    columns, named = list(map(str, [text] if isinstance(text, str | int) else text)), label_columns(label)
    if is_several(table, named):
        several = SeveralLabels.read(table, columns, named, source_of(table, "The table"))
        require_some(several.labels, several.name)
        texts = texts_of(several.rows)
        chosen = read_cues(cues, texts, columns, source_of(table, "the table"))
        name, rows = repair_several(texts, several.marks, chosen, remedy, strength, seed)
        return _changes(name, rows, texts, columns, several.labels, {})
    problem = _problem(table, columns, named[0], cues, strength)
    made = repair_for(problem, remedy, seed, takes=["offsets" if remedy == "offset" else "weights"])
    rows, own = PlainRows.of(made), problem.train
    # A new label is copied from a row that has it, so that it is spelled and typed as hers are.
    examples = np.unique(own.gold, return_index=True)[1]
    relabelled = {
        int(row): int(examples[rows.gold[row]]) for row in np.flatnonzero(rows.gold != own.gold[rows.sources])
    }
    return _changes(made.name, rows, own.texts, columns, problem.labels, {named[0]: relabelled})


def _changes(
    remedy: str, rows: PlainRows, own: Texts, columns: list[str], labels: list[str], copied: dict[str, dict[int, int]]
) -> Changes:
    written = {
        column: {row: new for row, new in enumerate(after) if new != before[rows.sources[row]]}
        for column, before, after in zip(columns, own.segments, rows.texts.segments, strict=True)
    }
    marks = np.full(len(rows.gold), "kept", object)
    marks[[row for edits in written.values() for row in edits]] = "edited"
    marks[len(own) :] = "added"
    appended = {"weight": rows.weights, "repair": marks}
    if rows.offsets is not None:
        appended |= {f"offset_{name}": offsets for name, offsets in zip(labels, rows.offsets.T, strict=True)}
    inform(_summary(remedy, marks, rows.weights))
    return Changes(rows.sources, written, copied, appended)


def _problem(table: Table, columns: list[str], label: str, cues: GivenCues, strength: float) -> Problem:
    source = source_of(table, "The table")
    rows = labelled_table(table, columns, label, source)
    require_labels(rows["label"], source)
    gold, labels = pd.factorize(rows["label"], sort=True)
    if not MIN_CLASSES <= len(labels) <= MAX_CLASSES:
        raise PessimixError(
            f'{source} needs {MIN_CLASSES} to {MAX_CLASSES} different labels, but "{label}" has {len(labels):,}. '
            f"Check {argument('label')}."
        )
    train = Rows(texts_of(rows), gold)
    named = read_cues(cues, train.texts, columns, source_of(table, "the table"))
    return Problem(list(labels), named, train, train, strength=strength)


def _summary(remedy: str, marks: np.ndarray, weights: np.ndarray) -> str:
    said = [f"Repaired by {remedy}."]
    said += [f"{count:,} rows were {mark}." for mark in ("edited", "added") if (count := (marks == mark).sum())]
    if not np.allclose(weights, 1):
        said.append(
            f"Train with the weights, which run from {weights.min():.2g} to {weights.max():.2g}. They leave the "
            f"{len(weights):,} rows worth about {weights.sum() ** 2 / (weights @ weights):,.0f} equal ones."
        )
    return " ".join(said)
