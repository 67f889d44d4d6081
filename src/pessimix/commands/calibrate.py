"""`pessimix calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import pessimix
from pessimix.commands import options
from pessimix.commands.model_folder import claim_model_folder
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.settings import DEFAULT_BUDGET
from pessimix.data.rows import ReadOptions
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code


@with_read_flags
@obeys_trust_remote_code
def calibrate(
    model: Annotated[Path, Argument(help="A saved model's folder.")],
    train: Annotated[str, Argument(help="The file that the model was trained on.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the model with the rule.")],
    dev: Annotated[
        str | None, Option(help="Rows that it was not trained on. Default: those that `train` held out.")
    ] = None,
    budget: options.Budget = DEFAULT_BUDGET,
    rule: Annotated[str | None, Option(help="The saved model's default rule, if it should change.")] = None,
    text: options.TextOrDefault = None,
    label: options.LabelOrDefault = None,
    overwrite: options.Overwrite = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Set a saved model's budgeted rule anew, with no training."""
    from pessimix.commands.inputs import read_file

    with claim_model_folder(out, overwrite) as folder:
        text, label = choose_columns(Manifest.read(model), text, label)
        table = read_file(train, reading, text, label=label)
        dev_table = read_file(dev, reading, text, label=label) if dev else None
        calibrated = pessimix.calibrate(
            model, table, dev=dev_table, budget=budget, rule=rule, text=text, label=label, device=device,
            precision=precision,
        )  # fmt: skip
        folder.save(calibrated)
