"""`pessimix repair`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.settings import REPAIR_REMEDIES
from pessimix.data.rows import ReadOptions
from pessimix.errors import PessimixError, inform


@with_read_flags
def repair(
    table: options.File,
    text: options.Text,
    label: options.Labels,
    cues: Annotated[Path, Option(metavar="FILE", help="What to remove: a scan's or an audit's cues, or your own.")],
    out: Annotated[Path, Option(metavar="FILE", help="The new table: parquet, jsonl, xlsx, csv or tsv.")],
    remedy: Annotated[str, Option(metavar="NAME", help=", ".join(REPAIR_REMEDIES))] = "auto",
    strength: Annotated[float, Option(help="How much of each cue's link with the label to take away.")] = 1.0,
    seed: Annotated[int, Option(help="Of the remedies' edits.")] = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a file in --out, though never TABLE.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Write your table again with weights and edits, so that some cues no longer give the label away."""
    from pessimix.api.repair import repair_changes
    from pessimix.commands.inputs import read_file
    from pessimix.data.changed_files import write_changed
    from pessimix.data.writing import require_writable

    if out.is_file() and Path(table).exists() and out.samefile(table):
        raise PessimixError(f"--out is {table} itself. Name a new file, so that your rows stay as they are.")
    if out.is_file() and not overwrite:
        raise PessimixError(f"{out} exists. Name a new file, or add --overwrite.")
    require_writable(out)
    rows = read_file(table, reading, text, label=label)
    changes = repair_changes(rows, text, label, cues, remedy, strength, seed)
    write_changed(table, reading, text, label, changes, out)
    inform(f"Wrote {len(changes.sources):,} rows to {out}.")
