"""`pessimix calibrate`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pessimix.commands import options
from pessimix.commands.model_folder import require_free
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.settings import DEFAULT_BUDGET, require_range, require_rule
from pessimix.data.rows import ReadOptions
from pessimix.errors import PessimixError
from pessimix.model.manifest import Manifest


@with_read_flags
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
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model in --out, which may be MODEL.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Set a saved model's budgeted rule anew, with no training."""
    manifest = Manifest.read(model)
    rule = rule or manifest.rule
    require_rule(rule)
    require_range("--budget", budget, 0, 100)
    require_free(out, overwrite)
    columns, label = options.text_columns(text, manifest.text_columns), label or manifest.label_column

    from pessimix.commands.training_data import content_fingerprint, read_training_data

    seed = manifest.training.get("params", {}).get("seed", 0)
    with options.naming_flags(label=label):
        tables = read_training_data(train, dev, columns, label, reading, None, seed, manifest.labels).tables
    # Rows that the model was trained on would hide the rule's cost.
    held_out = manifest.training.get("data", {}).get("dev", {}).get("content")
    if not dev and content_fingerprint(tables["dev"]) != held_out:
        raise PessimixError(
            f"{model} was not trained with dev rows held out from this {train}. "
            "Name rows that it was not trained on with --dev."
        )

    from pessimix.data.dataset import segments
    from pessimix.files import new_folder
    from pessimix.model.classifier import Classifier
    from pessimix.progress import progress
    from pessimix.training.calibration import Calibrator

    classifier = Classifier.from_pretrained(model)
    with progress("Predicting dev", len(tables["dev"])) as advance:
        predictions, _ = classifier.run(segments(tables["dev"]), advance)
    discount = Calibrator(tables["train"], tables["dev"], manifest.labels, budget).discount(predictions)
    out = out.resolve()
    with new_folder(out) as folder:
        replace(classifier, manifest=replace(manifest, rule=rule), discount=discount).save_pretrained(folder)
    print(f"Saved {out}. {discount.describe()}", file=sys.stderr)
