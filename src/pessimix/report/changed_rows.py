"""The rows behind a comparison's figures: those whose answer changed, each with its slices and groups."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pessimix.cues.kinds import Cue
from pessimix.data.dataset import SEGMENT_COLUMNS
from pessimix.evaluation.comparison import Differences, SetComparison
from pessimix.evaluation.paired_set import PairedSet
from pessimix.evaluation.slices import Slice
from pessimix.evaluation.subsets import Division
from pessimix.report.slice_wording import describe
from pessimix.shortcuts.excerpts import marked_pieces

LOSSES_QUOTED, GAINS_QUOTED = 4, 2  # rows, for each slice


def changed_rows(
    found: Differences,
    sets: Sequence[PairedSet],
    divisions: Mapping[str, Division],
    tables: Mapping[str, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """`tables` give the rows their own numbers, and their whole texts where a model read only a part."""
    paired = {(each.task, each.name): each for each in sets}
    parts = [
        _changed(each, paired[each.place], divisions[each.name], (tables or {}).get(each.name)) for each in found.sets
    ]
    return pd.concat(parts, ignore_index=True)


def _changed(
    compared: SetComparison, paired: PairedSet, division: Division, table: pd.DataFrame | None
) -> pd.DataFrame:
    rows = np.flatnonzero(paired.before.chosen != paired.after.chosen)
    if table is None:
        table = pd.DataFrame(dict(zip(SEGMENT_COLUMNS, paired.texts.segments, strict=False)))
    picked, labels = table.iloc[rows], np.array([*paired.labels, None], object)  # no answer is the last
    slices: dict[int, dict[str, None]] = {row: {} for row in rows.tolist()}
    groups: dict[int, dict[str, str]] = {row: {} for row in rows.tolist()}
    is_changed = np.isin(paired.rows, rows)
    held = {(each.kind, each.name, each.value): each.rows[is_changed[each.rows]] for each in division.subsets}
    for each in compared.slices:
        own, name = held[each.kind, each.name, each.value], describe(each)
        for row in (own if each.label is None else own[labels[paired.gold[own]] == each.label]).tolist():
            slices[row][name] = None
    for column, values in paired.groups.items():
        for value, own in values.items():
            for row in own[is_changed[own]].tolist():
                groups[row][column] = value
    sides = {"before": paired.before, "after": paired.after}
    return pd.DataFrame(
        {
            **({"task": paired.task} if paired.task else {}),
            "set": paired.name,
            "row": picked.index if pd.api.types.is_integer_dtype(picked.index) else list(map(str, picked.index)),
            **{column: picked[column].array for column in SEGMENT_COLUMNS if column in picked},
            "label": labels[paired.gold[rows]],
            **{name: labels[side.chosen[rows]] for name, side in sides.items()},
            **{f"{name}_reply": list(map(side.replies.get, slices)) for name, side in sides.items() if side.replies},
            "outcome": np.select(
                [paired.right_after[rows], paired.right_before[rows]], ["now right", "now wrong"], "still wrong"
            ),
            "slices": list(map(list, slices.values())),
            "groups": list(groups.values()),
        }
    )


@dataclass(frozen=True)
class Behind:
    """Some of a slice's changed rows. Each has its texts as `segments`, with the cues' words marked."""

    slice: Slice
    rows: list[dict[str, Any]]


def rows_behind(each: Slice, changed: pd.DataFrame, cues: Iterable[Cue]) -> Behind:
    """A seeded sample of those that moved as the slice did."""
    own = changed[(changed["set"] == each.set) & (changed["task"] == each.task if each.task else True)]
    name, is_gain = describe(each), each.shown.change > 0
    own = own[np.array([name in slices for slices in own["slices"]], bool)]
    if each.shown is each.answered:
        own = own[own["after"].isna()]
    else:
        own = own[own["outcome"] == ("now right" if is_gain else "now wrong")]
    most, cues = GAINS_QUOTED if is_gain else LOSSES_QUOTED, list(cues)
    rows = records(own.sample(min(most, len(own)), random_state=len(own)).sort_index())
    for row in rows:
        texts = [row[column] for column in SEGMENT_COLUMNS if column in row]
        row["segments"] = [marked_pieces(text, number, cues) for number, text in enumerate(texts)]
    return Behind(each, rows)


def records(changed: pd.DataFrame) -> list[dict[str, Any]]:
    """As JSON can hold them."""
    return changed.astype(object).where(changed.notna(), None).to_dict("records")
