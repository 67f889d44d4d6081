"""A scan's page, and the folder that it is written into."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pessimix.config.cues import cue_line
from pessimix.cues.kinds import Cue
from pessimix.report.fix_commands import as_typed
from pessimix.report.pages import render
from pessimix.report.ticking import CHOSEN_CUES
from pessimix.result_folder import editable_name, result_folder
from pessimix.scanning import DEFAULT_ENCODER, cue_file
from pessimix.scanning.suspects import Scanned, Suspect
from pessimix.scanning.wording import headline

PAGE_NAME = "report.html"
VALUES_SHOWN, LABELS_SHOWN = 8, 4


@dataclass(frozen=True)
class Typed:
    """What the scan's own command was given, and the next ones need again."""

    table: str = "TABLE"
    read_flags: Sequence[str] = ()
    encoder: str = DEFAULT_ENCODER


def write_scan(found: Scanned, folder: Path, typed: Typed | None = None) -> None:
    with result_folder(folder, "scan", editable=[cue_file.FILE_NAME]) as new:
        found.save(new)
        (cues := new / cue_file.FILE_NAME).write_text(cue_file.cue_file(found), encoding="utf-8")
        page = scan_page(found, typed or Typed(), editable_name(cues, folder, "scan"))
        (new / PAGE_NAME).write_text(page, encoding="utf-8")


def scan_page(found: Scanned, typed: Typed, all_cues: str) -> str:
    by_label: dict[str, list[Suspect]] = {}
    lines: dict[Cue, str | None] = {}  # a cue that gives several labels away is ticked, and saved, once
    for suspect in found.suspects:
        by_label.setdefault(suspect.label, []).append(suspect)
        lines.setdefault(suspect.cue, cue_line(suspect.name, suspect.cue, found.text_columns))
    return render(
        "scan.html",
        scan=found,
        headline=headline(found),
        by_label=by_label,
        places={suspect.name: place for place, suspect in enumerate(found.suspects, 1)},
        lines=lines,
        counts=_counts,
        commands=_commands(found, typed),
        all_cues=all_cues,
        chosen_cues=CHOSEN_CUES,
        has_path=typed.table != Typed.table,
    )


def _commands(found: Scanned, typed: Typed) -> dict[str, str]:
    table, cues = _not_a_flag(as_typed(typed.table)), ["--cues", CHOSEN_CUES]
    encoder = [] if typed.encoder == Typed.encoder else ["--encoder", as_typed(typed.encoder)]
    shared = [word for column in found.text_columns for word in ("--text", column)]
    shared += [*(word for column in found.label_columns for word in ("--label", column)), *typed.read_flags]
    steps = {
        "train": ([table, *encoder], "MODEL"),
        "audit": (["MODEL", "--iid", "TEST", *cues], "audit"),
        "fix": (["MODEL", table, *cues], "fixed"),
        "compare": (["MODEL", "fixed", "TEST"], "proof"),
        "repair": ([table, *cues], "repaired.parquet"),
    }
    return {verb: shlex.join(["pessimix", verb, *own, *shared, "--out", out]) for verb, (own, out) in steps.items()}


def _not_a_flag(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def _counts(suspect: Suspect) -> tuple[list[str], list[list[str]]]:
    """A table's header and rows: the commonest values by label, with the other labels added up if there are many."""
    labels = list(next(iter(suspect.counts.values())))
    columns = [(label, [label]) for label in labels]
    if len(labels) > LABELS_SHOWN:
        columns = [(suspect.label, [suspect.label]), ("other labels", [it for it in labels if it != suspect.label])]
    rows = [
        [value, *(f"{sum(counts[label] for label in some):,}" for _, some in columns)]
        for value, counts in suspect.counts.items()
    ]
    corner = "Rows" if len(rows) <= VALUES_SHOWN else "Rows, of the commonest values"
    return [corner, *(title for title, _ in columns)], rows[:VALUES_SHOWN]
