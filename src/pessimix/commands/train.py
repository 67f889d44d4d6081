"""`pessimix train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pessimix.commands import options
from pessimix.commands.model_folder import require_free
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.settings import DEFAULT_BUDGET, EncoderSettings, TrainingSettings, require_range, require_rule
from pessimix.data.rows import ReadOptions
from pessimix.errors import warn
from pessimix.limits import MAX_EXPERTS, MAX_SEED
from pessimix.training.methods.registry import METHODS, method_path


@with_read_flags
def train(
    train: options.File,
    text: options.Text,
    label: options.Label,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the model.")],
    dev: Annotated[str | None, Option(help="Rows that choose the epoch. Default: a tenth of TRAIN.")] = None,
    encoder: Annotated[str, Option(help="A BERT-like model, on the hub or in a folder.")] = EncoderSettings.name,
    method: Annotated[str, Option(help=", ".join(METHODS))] = "mos",
    experts: Annotated[int | None, Option(help="K, for mos. Default: 10.")] = None,
    alpha: Annotated[float | None, Option(help="The weight of the router's penalty, for mos. Default: 0.5.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Another of the method's settings.")
    ] = None,
    epochs: int = TrainingSettings.epochs,
    lr: Annotated[float, Option(help="The peak learning rate.")] = TrainingSettings.learning_rate,
    head_lr: Annotated[float | None, Option(help="The head's, if it differs.")] = None,
    batch_size: int = TrainingSettings.batch_size,
    max_grad_norm: Annotated[float | None, Option(help="Clip the gradient to this norm.")] = None,
    max_length: Annotated[int, Option(help="Tokens a row.")] = EncoderSettings.max_length,
    frozen_layers: Annotated[str, Option(help='How many lower layers to freeze, or "all".')] = "0",
    gradient_checkpointing: Annotated[bool, Option("--gradient-checkpointing", help="Trade time for memory.")] = False,
    seed: int = 0,
    max_rows: Annotated[int | None, Option(help="Train on a stratified sample of this size.")] = None,
    rule: Annotated[str, Option(help="The saved model's default rule.")] = "mixture",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier model in --out.")] = False,
    budget: options.Budget = DEFAULT_BUDGET,
    *,
    reading: ReadOptions,
) -> None:
    """Train one model and save it."""
    from pessimix.config.params import parse_settings

    method_path(method)
    require_rule(rule)
    require_range("--experts", experts, 1, MAX_EXPERTS)
    require_range("--alpha", alpha, 0)
    require_range("--budget", budget, 0, 100)
    require_range("--seed", seed, 0, MAX_SEED)
    require_range("--max-rows", max_rows, 2)
    require_free(out, overwrite)
    given = {"name": encoder, "max_length": max_length, "frozen_layers": frozen_layers}
    encoder_settings = parse_settings(EncoderSettings, given, "The command")
    training = TrainingSettings(
        epochs, batch_size, lr, head_lr, max_grad_norm=max_grad_norm, gradient_checkpointing=gradient_checkpointing
    )
    method_settings = _nested(options.parse_pairs("--set", settings))
    mixture = {name: value for name, value in (("experts", experts), ("alpha", alpha)) if value is not None}
    if method == "mos":
        method_settings |= mixture
    elif mixture:
        warn(f"--experts and --alpha are settings of mos, so {method} ignores them.")

    from pessimix.commands.training_data import read_training_data

    with options.naming_flags(label=label):
        data = read_training_data(train, dev, text, label, reading, max_rows, seed)

    from pessimix.commands.train_model import train_model

    interface = {"text_columns": text, "label_column": label, "rule": rule}
    train_model(data, method, method_settings, encoder_settings, training, seed, interface, out, budget)


def _nested(values: dict[str, str]) -> dict[str, Any]:
    """{"penalty.form": x} -> {"penalty": {"form": x}}."""
    flat = {key: value for key, value in values.items() if "." not in key}
    sections: dict[str, Any] = {}
    for key in values.keys() - flat.keys():
        section, _, name = key.partition(".")
        sections.setdefault(section, {})[name] = values[key]
    return sections | flat
