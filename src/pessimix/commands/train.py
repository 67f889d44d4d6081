"""`pessimix train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import pessimix
from pessimix.commands import options
from pessimix.commands.model_folder import claim_model_folder
from pessimix.commands.read_flags import with_read_flags
from pessimix.config.settings import DEFAULT_RULE, EncoderSettings, TrainingSettings
from pessimix.data.rows import ReadOptions
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.names import one_label
from pessimix.training.methods.registry import METHODS


@with_read_flags
@obeys_trust_remote_code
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
    micro_batch_size: Annotated[
        int | None, Option(help="Rows to encode at once, to save memory. The batch and its gradient stay the same.")
    ] = None,
    balance_classes: Annotated[
        bool, Option("--balance-classes", help="Weigh the classes alike, in the loss and in choosing the epoch.")
    ] = False,
    max_grad_norm: Annotated[float | None, Option(help="Clip the gradient to this norm.")] = None,
    max_length: Annotated[int, Option(help="Tokens a row.")] = EncoderSettings.max_length,
    frozen_layers: Annotated[str, Option(help='How many lower layers to freeze, or "all".')] = "0",
    gradient_checkpointing: Annotated[bool, Option("--gradient-checkpointing", help="Trade time for memory.")] = False,
    seed: int = 0,
    max_rows: Annotated[int | None, Option(help="Train on a stratified sample of this size.")] = None,
    rule: Annotated[str, Option(help="The saved model's default rule.")] = DEFAULT_RULE,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier model in --out.")] = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    trust_remote_code: options.TrustRemoteCode = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train one model and save it."""
    from pessimix.commands.inputs import read_file

    column = one_label(label)
    with claim_model_folder(out, overwrite) as folder:
        table = read_file(train, reading, text, label=column)
        dev_table = read_file(dev, reading, text, label=column) if dev else None
        model = pessimix.train(
            table, text=text, label=column, dev=dev_table, encoder=encoder, method=method, experts=experts, alpha=alpha,
            set=options.parse_pairs("--set", settings), epochs=epochs, lr=lr, head_lr=head_lr, batch_size=batch_size,
            micro_batch_size=micro_batch_size, balance_classes=balance_classes, max_grad_norm=max_grad_norm,
            max_length=max_length, frozen_layers=frozen_layers, gradient_checkpointing=gradient_checkpointing,
            seed=seed, max_rows=max_rows, rule=rule, device=device, precision=precision,
            checkpoints=folder.checkpoints(encoder),
        )  # fmt: skip
        folder.save(model)
