"""A comparison's page and files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.cues.kinds import Cue
from pessimix.data.dataset import SEGMENT_COLUMNS
from pessimix.evaluation.comparison import Differences, SetComparison
from pessimix.evaluation.ranking import SubsetRanking
from pessimix.evaluation.slices import Slice
from pessimix.files import write_json
from pessimix.report import compare_wording
from pessimix.report.pages import render
from pessimix.result_folder import result_folder
from pessimix.shortcuts.excerpts import marked_pieces

PAGE_NAME, FIGURES_NAME, CHANGED_NAME = "report.html", "compare.json", "changed.jsonl"
SLICES_SHOWN = 80  # in one picture
RANKINGS_SHOWN = 60
ROWS_SHOWN = 15  # of each outcome


def write_comparison(
    found: Differences, figures: Mapping[str, Any], changed: pd.DataFrame, cues: Mapping[str, Cue], folder: Path
) -> None:
    page = render(
        "compare.html",
        found=found,
        names=(figures["before"], figures["after"]),
        wording=compare_wording,
        pictures=pictures,
        rankings=_rankings,
        examples={each.name: _examples(changed[changed["set"] == each.name], cues) for each in found.sets},
    )
    lines = changed.to_json(orient="records", lines=True, force_ascii=False) if len(changed) else ""
    with result_folder(folder, "comparison") as new:
        write_json(new / FIGURES_NAME, figures)
        (new / CHANGED_NAME).write_text(lines, encoding="utf-8")
        (new / PAGE_NAME).write_text(page, encoding="utf-8")


def pictures(compared: SetComparison) -> list[dict[str, Any]]:
    """The slices by class, for each cue, for each list's words and for each group column."""
    parts: dict[tuple[str, str | None], list[Slice]] = {}
    for each in compared.slices:
        parts.setdefault((each.kind.removeprefix("without "), each.name), []).append(each)
    cues = {cue.name: cue for cue in compared.cues}
    return [
        {"kind": kind, "name": name, "cue": cues.get(name or ""), "slices": _notable(slices), "count": len(slices)}
        for (kind, name), slices in parts.items()
    ]


def _notable(slices: Sequence[Slice]) -> list[Slice]:
    """In their own order. Where there are too many, regressions come first, and then the surest changes."""
    ranked = sorted(slices, key=lambda it: (not it.is_regression, min(it.accuracy.p_fall, it.accuracy.p_rise)))
    kept = set(map(id, ranked[:SLICES_SHOWN]))
    return [each for each in slices if id(each) in kept]


def _rankings(subsets: Sequence[SubsetRanking]) -> list[SubsetRanking]:
    """Single words come last, so they are the first to be left out."""
    return sorted(subsets, key=lambda subset: subset.kind == "word")[:RANKINGS_SHOWN]


def _examples(changed: pd.DataFrame, cues: Mapping[str, Cue]) -> list[dict[str, Any]]:
    """For each outcome, rows spread evenly over the file, with the cues' words marked."""
    columns, found = [column for column in SEGMENT_COLUMNS if column in changed], []
    for outcome in ("now wrong", "now right", "still wrong"):
        if len(rows := changed[changed["outcome"] == outcome]):
            shown = rows.iloc[:: max(1, len(rows) // ROWS_SHOWN)].head(ROWS_SHOWN).to_dict("records")
            for row in shown:
                row["segments"] = [
                    marked_pieces(row[name], number, cues.values()) for number, name in enumerate(columns)
                ]
            found.append({"outcome": outcome, "count": len(rows), "rows": shown})
    return found
