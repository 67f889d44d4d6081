"""`pessimix predict`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.settings import require_rule
from pessimix.data.rows import ReadOptions
from pessimix.model.manifest import DISCOUNT_FILE, Manifest


@with_read_flags
def predict(
    model: Annotated[Path, Argument(help="A saved model's folder.")],
    file: options.File,
    text: options.TextOrDefault = None,
    rule: options.Rule = None,
    id: Annotated[str | None, Option("--id", metavar="COL", help='A column to copy to each line as "id".')] = None,
    details: Annotated[
        bool, Option("--details", help="Add each expert's vote, the router's weights and the disagreement.")
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Print one JSON line for each row of a file, in order."""
    from pessimix.commands.chunks import read_through, run_model
    from pessimix.data.reading import read_chunks

    manifest = Manifest.read(model)
    rule = rule or manifest.rule
    require_rule(rule, has_discount=(model / DISCOUNT_FILE).exists())
    columns = options.text_columns(text, manifest.text_columns)
    chunks = read_chunks(file, [*columns, id] if id else columns, reading)
    with options.naming_flags(id=id), read_through(chunks) as (rows, checked):
        from pessimix.model.answers import as_answers
        from pessimix.model.discount import Discount

        discount = Discount.saved_in(model) if rule == "budgeted" else None
        for chunk, predictions, truncated in run_model(model, rows, checked, columns):
            discounts = discount.on([chunk[column].tolist() for column in columns]) if discount else None
            answers = as_answers(predictions, manifest, rule, truncated if details else None, discounts)
            if id:
                answers = [{"id": value, **answer} for value, answer in zip(chunk[id], answers, strict=True)]
            print("\n".join(map(json.dumps, answers)), flush=True)
