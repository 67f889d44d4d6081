"""`pessimix predict`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.prompt_paths import refuse_prompt_file
from pessimix.config.settings import DeviceSettings, require_rule
from pessimix.data.rows import RECORD, ReadOptions
from pessimix.errors import PessimixError, inform
from pessimix.model.manifest import DISCOUNT_FILE, Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code


@with_read_flags
@obeys_trust_remote_code
def predict(
    model: Annotated[Path, Argument(help="A saved model's folder.")],
    file: options.File,
    text: options.TextOrDefault = None,
    rule: options.Rule = None,
    id: Annotated[str | None, Option("--id", metavar="COL", help='A column to copy to each line as "id".')] = None,
    details: Annotated[
        bool, Option("--details", help="Add each expert's vote, the router's weights and the disagreement.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the file's own columns and the answers: csv, tsv, xlsx, parquet or jsonl."),
    ] = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Answer each row of a file, in order: as JSON lines, or as a table with --out."""
    from pessimix.api.streaming import answer_chunks
    from pessimix.commands.inputs import spool_file
    from pessimix.data.writing import column_kinds, require_writable, write_records
    from pessimix.predictors.opening import as_predictor
    from pessimix.predictors.records import AnswerColumns, as_records

    refuse_prompt_file(model, "predict")
    manifest = Manifest.read(model)
    require_rule(manifest.rule_named(rule), has_discount=(model / DISCOUNT_FILE).exists())
    columns, _ = choose_columns(manifest, text)
    if out:
        if out.exists() and Path(file).exists() and out.samefile(file):
            raise PessimixError(f"--out is {file} itself. Name a new file, so that your rows stay as they are.")
        require_writable(out)
    table = spool_file(file, reading, columns, with_records=out is not None, id=id)
    own = column_kinds((record for chunk in table for record in chunk.get(RECORD, ())), out) if out else {}
    predictor = as_predictor(model, rule, DeviceSettings(device, precision))

    def answered(beside: str | None) -> Iterator[tuple[Any, dict[str, Any]]]:
        for chunk, by_rule in answer_chunks(predictor, filter(len, table), len(table), columns):
            cells = chunk[beside] if beside else chunk.index
            yield from zip(cells, as_records(by_rule[predictor.rule], predictor.labels, details), strict=True)

    if out is None:
        for value, answer in answered(id):
            print(json.dumps({"id": value, **answer} if id else answer), flush=True)
        return
    added = AnswerColumns(list(own or columns), predictor.labels, details)
    records = (record | added.cells(answer) for record, answer in answered(RECORD))
    write_records(records, (own or dict.fromkeys(columns, str)) | added.kinds, out)
    inform(f"Wrote {len(table):,} rows to {out}. The answers are in the column {next(iter(added.kinds))}.")
