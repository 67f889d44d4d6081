"""`pessimix audit`."""

from __future__ import annotations

import sys
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Exit, Option

from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.data.rows import MissingColumn, ReadOptions
from pessimix.errors import PessimixError, warn
from pessimix.model import manifest
from pessimix.shortcuts.findings import Audit

if TYPE_CHECKING:
    import pandas as pd

CACHE = "cache"
RESULTS = {"report.html", *(f"{field.name}.json" for field in fields(Audit))}


def _option(panel: str, help: str, metavar: str | None = None) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel=panel)


OOD, MINING, JUDGING = "If the OOD file differs", "Finding patterns", "Judging them"


@with_read_flags
def audit(
    model: Annotated[str, Argument(help="A saved model's folder, or a Hugging Face sequence classifier.")],
    iid: Annotated[str, Option(metavar="FILE", help="Labelled rows like the training data, but not from it.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or an earlier audit's to reuse its work.")],
    ood: Annotated[str | None, Option(metavar="FILE", help="Labelled rows from elsewhere.")] = None,
    text: options.TextOrDefault = None,
    label: options.LabelOrDefault = None,
    map_: options.Map = None,
    rule: options.Rule = None,
    fail_on_shortcut: Annotated[bool, Option("--fail-on-shortcut", help="Exit 1 if one is found.")] = False,
    ood_text: Annotated[list[str] | None, _option(OOD, "Its text columns.", "COL")] = None,
    ood_label: Annotated[str | None, _option(OOD, "Its label column.", "COL")] = None,
    ood_map: Annotated[list[str] | None, _option(OOD, "Its own --map.", "MODEL_LABEL=FILE_LABEL")] = None,
    examples: Annotated[int, _option(MINING, "Rows to search for patterns.")] = MiningSettings.examples,
    reduction: Annotated[str, _option(MINING, "reference or poster.")] = MiningSettings.reduction,
    steps: Annotated[int, _option(MINING, "Steps of Integrated Gradients.")] = MiningSettings.steps,
    seed: Annotated[int, _option(MINING, "Chooses the rows to search.")] = MiningSettings.seed,
    false_discovery_rate: Annotated[
        float, _option(JUDGING, "The share of findings that may be false.")
    ] = ScoringSettings.false_discovery_rate,
    min_support: Annotated[
        int, _option(JUDGING, "Rows with the trigger in each file, to test if it is spurious.")
    ] = ScoringSettings.min_support,
    min_counter_examples: Annotated[
        int, _option(JUDGING, "Rows with the trigger and another label, to test for reliance.")
    ] = ScoringSettings.min_counter_examples,
    min_pull: Annotated[float, _option(JUDGING, "Ignore a smaller pull. 0.05 is 5 points.")] = ScoringSettings.min_pull,
    ordered: Annotated[
        bool, Option("--ordered", help="Match a trigger's words in order.", rich_help_panel=JUDGING)
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Find the words and features that a classifier relies on, and test which are shortcuts."""
    mining = MiningSettings(examples, rule, cast(Any, reduction), steps=steps, seed=seed)
    scoring = ScoringSettings(false_discovery_rate, min_support, min_counter_examples, min_pull, ordered)
    if ood is None and (fail_on_shortcut or ood_text or ood_label or ood_map):
        flag = "--fail-on-shortcut" if fail_on_shortcut else "Each --ood-... flag"
        raise PessimixError(f"{flag} needs an out-of-distribution file. Name one with --ood.")
    _require_own_folder(out)
    text, label = _columns(model, text, label)
    if ood_text and len(ood_text) != len(text):
        raise PessimixError(f"Expected --ood-text {len(text)} time(s), as for --iid, but found {len(ood_text)}.")
    given = options.parse_pairs("--map", map_)
    inside, outside = (iid, _read(iid, text, label, reading, "--"), given), None
    if ood is not None:
        table = _read(ood, ood_text or text, ood_label or label, reading, "--ood-")
        outside = (ood, table, options.parse_pairs("--ood-map", ood_map) or given)

    from pessimix.commands.auditing import run_audit
    from pessimix.report.audit_page import PAGE_NAME, write_audit_page
    from pessimix.shortcuts.subject import open_subject

    result = run_audit(open_subject(model, rule), inside, outside, mining, scoring, out / CACHE)
    result.write(out)
    write_audit_page(result, Path(model).resolve().name if Path(model).exists() else model, out)
    print(*result.headline(), sep="\n")
    print(f"Wrote {out / PAGE_NAME}", file=sys.stderr)
    if fail_on_shortcut and result.with_verdict("shortcut"):
        raise Exit(1)
    if ood is not None and all(found["shortcut_q"] is None for found in result.patterns + result.features):
        warn("no candidate had enough rows for both tests, so this audit clears nothing. Give larger files.")


def _require_own_folder(out: Path) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise PessimixError(f"{out} is a file. Name a folder with --out.")

    from pessimix.shortcuts.cache import FILE_NAME

    names = {path.name for path in out.iterdir()} - {".DS_Store"}
    is_audit = (out / CACHE / FILE_NAME).is_file() or names >= RESULTS
    if foreign := sorted(names - RESULTS - {CACHE} if is_audit else names):
        raise PessimixError(f"{out} holds {foreign[0]}, which is not an audit's. Name a new folder with --out.")


def _columns(model: str, text: list[str] | None, label: str | None) -> tuple[list[str], str]:
    if (Path(model) / manifest.FILE_NAME).is_file():
        saved = manifest.Manifest.read(Path(model))
        return options.text_columns(text, saved.text_columns), label or saved.label_column
    if not text:
        raise PessimixError(
            f"{model} is not the folder of a model that Pessimix saved, so its columns are unknown. "
            "Check the path, or name the text column with --text (twice for pairs)."
        )
    return text, label or "label"


def _read(file: str, text: list[str], label: str, reading: ReadOptions, prefix: str) -> pd.DataFrame:
    from pessimix.data.labelled import read_labelled

    try:
        table = read_labelled(file, text, label, reading)
    except MissingColumn as error:
        flag = prefix + ("label" if error.column == label else "text")
        raise PessimixError(f"{error} Name the right one with {flag}.") from None
    if table.empty:
        raise PessimixError(f"{file} has no rows to audit.")
    if (unlabelled := table["label"] == "").any():
        raise PessimixError(f"{file}, row {unlabelled.idxmax()}, has no label. Label the row or remove it.")
    return table
