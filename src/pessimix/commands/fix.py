"""`pessimix fix`."""

import shutil
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import pessimix
from pessimix.commands import options
from pessimix.commands.model_folder import claim_model_folder
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.prompt_paths import refuse_prompt_file
from pessimix.config.settings import FIX_REMEDIES
from pessimix.console import GATE_FAILED
from pessimix.data.rows import ReadOptions
from pessimix.errors import FixFailed, PessimixError
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code


def _setting(help: str) -> Any:
    return Option(help=help, rich_help_panel="Training. Default: as the model was trained")


@with_read_flags
@obeys_trust_remote_code
def fix(
    model: options.ModelWithWeights,
    train: Annotated[str, Argument(help="Labelled rows to train on, such as those that the model was trained on.")],
    cues: Annotated[Path, Option(metavar="FILE", help="What to remove: an audit's cues.yaml, or your own.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the fixed model.")],
    dev: Annotated[str | None, Option(help="Rows for the epoch and the checks. Default: a tenth of TRAIN.")] = None,
    text: options.TextOrDefault = None,
    label: options.LabelOrDefault = None,
    map_: options.Map = None,
    remedy: Annotated[str, Option(metavar="NAME", help=", ".join(FIX_REMEDIES))] = "auto",
    strength: Annotated[float, Option(help="How much of each cue's link to take away, from 0 to 1.")] = 1.0,
    start: Annotated[
        str, Option(metavar="auto|encoder|model", help="Train again from the pretrained encoder, or on from MODEL.")
    ] = "auto",
    overwrite: options.Overwrite = False,
    epochs: Annotated[int | None, _setting("Passes over TRAIN.")] = None,
    lr: Annotated[float | None, _setting("The peak learning rate.")] = None,
    batch_size: Annotated[int | None, _setting("Rows a step.")] = None,
    micro_batch_size: Annotated[int | None, _setting("Rows to encode at once, to save memory.")] = None,
    max_length: Annotated[int | None, _setting("Tokens a row.")] = None,
    frozen_layers: Annotated[str | None, _setting('How many lower layers to freeze, or "all".')] = None,
    seed: Annotated[int | None, _setting("Of the order of the rows, and of the remedies' edits.")] = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Make a model stop relying on some cues, and check that it has. Exit 1 if the fix fails."""
    from pessimix.commands.inputs import read_file

    refuse_prompt_file(model, "fix")
    manifest = Manifest.saved_in(Path(model))
    text, column = choose_columns(manifest, text, label)
    if remedy == "subtract" and not manifest:
        raise PessimixError(
            "A Hugging Face folder cannot hold a subtraction. Leave out --remedy to change its weights, or call "
            "pessimix.fix from Python."
        )
    with claim_model_folder(out, overwrite) as folder:
        table = read_file(train, reading, text, label=column)
        dev_table = read_file(dev, reading, text, label=column) if dev else None
        checkpoints = folder.checkpoints()
        try:
            fixed = pessimix.fix(
                model, table, cues=cues, dev=dev_table, text=text, label=column, map=options.parse_pairs("--map", map_),
                remedy=remedy, strength=strength, start=start, epochs=epochs, lr=lr, batch_size=batch_size,
                micro_batch_size=micro_batch_size, max_length=max_length, frozen_layers=frozen_layers, seed=seed,
                device=device, precision=precision, checkpoints=checkpoints,
            )  # fmt: skip
        except FixFailed as failure:
            shutil.rmtree(checkpoints, ignore_errors=True)  # they would only lead to the same model
            print(failure, f"Nothing was written to {out}.", sep="\n")
            raise Exit(GATE_FAILED) from None
        folder.save(fixed)
    print(*fixed.manifest.training["fix"]["summary"], sep="\n")
