"""`pessimix threshold`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import pessimix
from pessimix.commands import options
from pessimix.commands.model_folder import claim_model_folder
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.prompt_paths import refuse_prompt_file
from pessimix.data.rows import ReadOptions
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code

Target = Annotated[float | None, Option(metavar="SHARE", help="From 0 to 1.", rich_help_panel="The target: give one")]


@with_read_flags
@obeys_trust_remote_code
def threshold(
    model: Annotated[Path, Argument(help="The folder of a saved model with two labels.")],
    dev: Annotated[str, Argument(help="Labelled rows that the model was not trained on.")],
    positive: Annotated[str, Option(metavar="LABEL", help="The label that the target is about.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the model with the threshold.")],
    min_recall: Target = None,
    min_precision: Target = None,
    max_false_positive_rate: Target = None,
    text: options.TextOrDefault = None,
    label: options.LabelOrDefault = None,
    overwrite: options.Overwrite = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Set how sure a model must be to give one label, for a target recall, precision or false-positive rate."""
    from pessimix.commands.inputs import read_file

    refuse_prompt_file(model, "threshold")
    with claim_model_folder(out, overwrite) as folder:
        text, column = choose_columns(Manifest.read(model), text, label)
        changed = pessimix.threshold(
            model, read_file(dev, reading, text, label=column), positive=positive, min_recall=min_recall,
            min_precision=min_precision, max_false_positive_rate=max_false_positive_rate, text=text, label=column,
            device=device, precision=precision,
        )  # fmt: skip
        folder.save(changed)
