"""`pessimix compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import pessimix
from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.settings import DEFAULT_TOLERANCE
from pessimix.console import GATE_FAILED
from pessimix.data.rows import ReadOptions
from pessimix.errors import inform
from pessimix.model.trust import obeys_trust_remote_code


@with_read_flags
@obeys_trust_remote_code
def compare(
    before: options.AnyModel,
    after: Annotated[str, Argument(help="The model that is meant to replace it.")],
    files: Annotated[list[str], Argument(help="Labelled rows that neither model was trained on.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the page and its figures.")],
    cues: Annotated[
        Path | None, Option(metavar="FILE", help="What AFTER should no longer lean on. Default: what fix removed.")
    ] = None,
    group: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to slice by. Give it again for more.")
    ] = None,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit 1 if AFTER is ruined, or any slice is clearly worse.")
    ] = False,
    tolerance: Annotated[
        float, Option(metavar="POINTS", help="A loss up to this is no regression.")
    ] = DEFAULT_TOLERANCE,
    positive: Annotated[str | None, Option(metavar="LABEL", help="Of two classes, the one that a model flags.")] = None,
    cluster: Annotated[str | None, Option(metavar="COL", help="A column of templates or threads.")] = None,
    text: options.TextOrDefault = None,
    label: options.LabelsOrDefault = None,
    map_: options.Map = None,
    max_requests: options.MaxRequests = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show what one model gains and loses against another, by class, cue and group."""
    from pessimix.api.compare import compared_columns
    from pessimix.commands.inputs import read_file
    from pessimix.report.compare_page import PAGE_NAME
    from pessimix.result_folder import require_result_folder

    require_result_folder(out)
    text, label = compared_columns(before, after, text, label)
    optional = [*(group or ()), *filter(None, [cluster])]
    tables = [read_file(file, reading, text, optional=optional, label=label) for file in files]
    found = pessimix.compare(
        before, after, *tables, cues=cues, group=group, text=text, label=label, map=options.parse_pairs("--map", map_),
        cluster=cluster, positive=positive, tolerance=tolerance, max_requests=max_requests, device=device,
        precision=precision,
    )  # fmt: skip
    found.write(out)
    print(found)
    inform(f"Wrote {out / PAGE_NAME}")
    if fail_on_regression and found.regressions:
        raise Exit(GATE_FAILED)
