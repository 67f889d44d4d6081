"""`pessimix predict`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.settings import DeviceSettings, require_rule
from pessimix.data.rows import ReadOptions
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
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Print one JSON line for each row of a file, in order."""
    from pessimix.api.streaming import score_chunks
    from pessimix.commands.inputs import spool_file
    from pessimix.predictors.answers import as_answers
    from pessimix.predictors.opening import as_predictor

    manifest = Manifest.read(model)
    require_rule(rule or manifest.rule, has_discount=(model / DISCOUNT_FILE).exists())
    text, _ = choose_columns(manifest, text)
    table = spool_file(file, reading, text, id=id)
    predictor = as_predictor(model, rule, DeviceSettings(device, precision))
    for chunk, scores in score_chunks(predictor, filter(len, table), len(table), text):
        answers = as_answers(predictor, scores, details)
        if id:
            answers = [{"id": value, **answer} for value, answer in zip(chunk[id], answers, strict=True)]
        print("\n".join(map(json.dumps, answers)), flush=True)
