"""`pessimix.train`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from pessimix.api.encoding import TableEncoder
from pessimix.api.monitor import ProgressMonitor
from pessimix.api.training_sets import training_sets
from pessimix.config.params import parse_settings
from pessimix.config.settings import (
    DEFAULT_RULE,
    DeviceSettings,
    EncoderSettings,
    TrainingSettings,
    require_range,
    require_rule,
)
from pessimix.data.tables import Table
from pessimix.errors import argument, warn
from pessimix.files import fingerprint
from pessimix.limits import MAX_EXPERTS, MAX_SEED
from pessimix.model.devices import announce
from pessimix.model.manifest import choose_columns
from pessimix.model.pretrained import revision_of
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.classifier import Classifier
from pessimix.scanning.finders.columns import telling_column
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.fitting import Plan, fit_classifier
from pessimix.training.methods.base import Method
from pessimix.training.methods.registry import method_class


@obeys_trust_remote_code
def train(
    table: Table,
    *,
    text: str | Sequence[str],
    label: str,
    dev: Table | None = None,
    encoder: str | Path = EncoderSettings.name,
    method: str = "mos",
    experts: int | None = None,
    alpha: float | None = None,
    set: Mapping[str, Any] | None = None,
    epochs: int = TrainingSettings.epochs,
    lr: float = TrainingSettings.learning_rate,
    head_lr: float | None = None,
    batch_size: int = TrainingSettings.batch_size,
    micro_batch_size: int | None = None,
    balance_classes: bool = False,
    max_grad_norm: float | None = None,
    max_length: int = EncoderSettings.max_length,
    frozen_layers: int | str = 0,
    gradient_checkpointing: bool = False,
    seed: int = 0,
    max_rows: int | None = None,
    rule: str = DEFAULT_RULE,
    device: str = "auto",
    precision: str = "auto",
    trust_remote_code: bool = False,
    checkpoints: str | Path | None = None,
) -> Classifier:
    """Train one model on a DataFrame or a `datasets.Dataset`. The arguments are the flags of `pessimix train`.

    With no `dev`, a tenth of the table is held out to choose the epoch. Given a folder as `checkpoints`, an
    interrupted call goes on from where it was; the folder is the caller's to delete.
    """
    require_rule(rule, has_discount=False)
    require_range(argument("seed"), seed, 0, MAX_SEED)
    require_range(argument("max_rows"), max_rows, 2)
    hardware = DeviceSettings(device, precision)
    given = {"name": str(encoder), "max_length": max_length, "frozen_layers": frozen_layers}
    training = TrainingSettings(
        epochs,
        batch_size,
        lr,
        head_lr,
        max_grad_norm=max_grad_norm,
        gradient_checkpointing=gradient_checkpointing,
        micro_batch_size=micro_batch_size,
        balance_classes=balance_classes,
    )
    encoder_settings = parse_settings(EncoderSettings, given, "The encoder's settings")
    plan = Plan(method, _method(method, experts, alpha, set or {}), encoder_settings, training, seed)
    plan.method.check(training)
    columns, label = choose_columns(None, text, label)
    sets = training_sets(table, dev, columns, label, seed, max_rows)
    if sentence := telling_column(sets.tables["train"]):
        warn(f"{sentence} The model may learn that in place of the task: see what `pessimix scan` finds.")

    announce(hardware)
    table_encoder, examples, about = TableEncoder(plan.encoder, hardware), {}, {}
    scratch = Path(checkpoints or gettempdir())  # the system's temporary folder may be in memory
    for name, rows in sets.tables.items():
        examples[name], truncated = table_encoder.encode(name, rows, sets.labels, scratch)
        about[name] = sets.about(name) | {"truncated": truncated}
    del table_encoder
    key = fingerprint([plan.params(), about, revision_of(plan.encoder.name)])
    store = Checkpoints(Path(checkpoints), key) if checkpoints else None
    model, _ = fit_classifier(plan, examples, about, sets.labels, columns, hardware, ProgressMonitor(), store)
    return replace(model, manifest=replace(model.manifest, label_column=label, rule=rule))


def _method(name: str, experts: int | None, alpha: float | None, given: Mapping[str, Any]) -> Method:
    require_range(argument("experts"), experts, 1, MAX_EXPERTS)
    require_range(argument("alpha"), alpha, 0)
    settings: dict[str, Any] = {}
    for key, value in given.items():
        section, dot, inner = key.partition(".")  # such as penalty.form
        earlier = settings.get(section)
        settings[section] = {**(earlier if isinstance(earlier, dict) else {}), inner: value} if dot else value
    of_mos = {key: value for key, value in (("experts", experts), ("alpha", alpha)) if value is not None}
    if name == "mos":
        settings |= of_mos
    elif of_mos:
        warn(f"{argument('experts')} and {argument('alpha')} are settings of mos, so {name} ignores them.")
    return parse_settings(method_class(name), settings, argument("set"))
