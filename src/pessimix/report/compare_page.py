"""A comparison's page and files."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.cues.kinds import Cue
from pessimix.evaluation.comparison import Differences, SetComparison
from pessimix.evaluation.ranking import SubsetRanking
from pessimix.evaluation.slices import Slice
from pessimix.files import write_json
from pessimix.report import compare_wording
from pessimix.report.changed_rows import records, rows_behind
from pessimix.report.pages import render
from pessimix.report.slice_wording import own_rate
from pessimix.result_folder import result_folder

PAGE_NAME, FIGURES_NAME, CHANGED_NAME = "report.html", "compare.json", "changed.jsonl"
ALL_SHOWN = 30  # slices. A picture of more has only those that clearly changed
MOST_SHOWN = 80  # in one picture
RANKINGS_SHOWN = 20


def write_comparison(
    found: Differences,
    figures: Mapping[str, Any],
    changed: pd.DataFrame,
    cues: Mapping[str, Cue],
    columns: Sequence[str],
    folder: Path,
) -> None:
    """`columns` are what the user calls her texts."""
    summary = compare_wording.summary(found)
    named = [*found.regressions[:1], *(line.slice for lines in summary.values() for line in lines if line.slice)]
    quoted = named or [each.slices[0] for each in found.sets if each.changed][:1]
    page = render(
        "compare.html",
        found=found,
        names=(figures["before"], figures["after"]),
        wording=compare_wording,
        summary=summary,
        quoted=quoted,
        behind=[rows_behind(each, changed, cues.values()) for each in quoted],
        columns=columns,
        pictures=pictures,
        rankings=_rankings,
        by_label=_by_label,
    )
    with result_folder(folder, "comparison") as new:
        write_json(new / FIGURES_NAME, figures)
        with (new / CHANGED_NAME).open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in records(changed))
        (new / PAGE_NAME).write_text(page, encoding="utf-8")


def pictures(compared: SetComparison) -> list[dict[str, Any]]:
    """The slices by class, for each cue, for each list's words and for each group column."""
    parts: dict[tuple[str, str | None], list[Slice]] = {}
    for each in compared.slices:
        parts.setdefault((each.kind.removeprefix("without "), each.name), []).append(each)
    cues = {cue.name: cue for cue in compared.cues}
    return [
        {"kind": kind, "name": name, "cue": cues.get(name or ""), "slices": shown, "left_out": len(slices) - len(shown)}
        for (kind, name), slices in parts.items()
        if (shown := _notable(slices)) or kind != "word"
    ]


def _notable(slices: Sequence[Slice]) -> list[Slice]:
    """In their own order. Where there are too many, regressions are kept first, and then the largest changes."""
    if len(slices) <= ALL_SHOWN and slices[0].kind != "word":
        return list(slices)
    clear = [each for each in slices if each.verdict != "no clear change" or each.is_whole]
    ranked = sorted(clear, key=lambda it: (not it.is_whole, not it.is_regression, -abs(it.shown.change)))
    kept = set(map(id, ranked[:MOST_SHOWN]))
    return [each for each in clear if id(each) in kept]


def _rankings(subsets: Sequence[SubsetRanking]) -> list[SubsetRanking]:
    """The whole set and its cues, and then the groups whose false alarms changed most surely."""

    def doubt(each: SubsetRanking) -> float:
        change = each.false_positives
        return 0.0 if each.kind != "group" else min(change.p_fall, change.p_rise) if change else 1.0

    known = [
        each for each in subsets if each.kind != "word" and (each.false_positives or each.bpsn or each.bnsp or each.auc)
    ]
    kept = set(map(id, sorted(known, key=doubt)[:RANKINGS_SHOWN]))
    return [each for each in known if id(each) in kept]


def _by_label(compared: SetComparison) -> dict[str, Any]:
    """One label's line in the table of them all."""
    classes = {each.label == each.task: each for each in compared.slices if each.kind == "all" and not each.is_whole}
    order = ["worse", "turned round", "partly worse", "slightly worse", "cost", "better", "no clear change"]
    recall, alarms = (own_rate(classes[side]) if side in classes else None for side in (True, False))
    return {
        "rows": classes[True].accuracy.rows if True in classes else 0,
        "recall": recall,
        "alarms": alarms,
        "worst": min(compared.slices, key=lambda each: order.index(each.verdict)),
    }
