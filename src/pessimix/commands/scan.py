"""`pessimix scan`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import pessimix
from pessimix.commands import options
from pessimix.commands.read_flags import as_flags, with_read_flags
from pessimix.data.rows import ReadOptions
from pessimix.errors import inform
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.scanning import DEFAULT_ENCODER


@with_read_flags
@obeys_trust_remote_code
def scan(
    table: options.File,
    text: options.Text,
    label: options.Labels,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the page, cues.yaml and suspects.json.")],
    ignore: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to leave out. Give it again for more.")
    ] = None,
    encoder: Annotated[
        str, Option(help="A sentence encoder that knows the texts' language, on the hub or in a folder.")
    ] = DEFAULT_ENCODER,
    seed: Annotated[int, Option(help="Chooses the rows that find suspects, and those that test them.")] = 0,
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Find what gives the label away in one table, and looks as if it should not. It needs no model."""
    from pessimix.commands.inputs import read_file
    from pessimix.report.scan_page import PAGE_NAME, Typed, write_scan
    from pessimix.result_folder import require_result_folder

    require_result_folder(out)
    rows = read_file(table, reading, text, label=label)
    found = pessimix.scan(rows, text=text, label=label, ignore=ignore or (), encoder=encoder, seed=seed)
    write_scan(found, out, Typed(table, as_flags(reading), encoder))
    print(found)
    inform(f"Wrote {out / PAGE_NAME}")
