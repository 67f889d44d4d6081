"""A preset's tables and plain classifier, made as the pipeline makes them but in one process."""

import tempfile
from pathlib import Path

import pandas as pd

import pessimix
from pessimix.config.cards import TaskCard, load_card
from pessimix.config.params import Params
from pessimix.data.dataset import SEGMENT_COLUMNS, Dataset
from pessimix.data.prepare import prepare
from pessimix.data.sources import download

ROOT = Path(__file__).parents[1]


def load_preset(name: str, data: Path | None = None) -> tuple[Params, TaskCard, dict[str, pd.DataFrame]]:
    """The tables have the card's column names."""
    params = Params.load(ROOT / f"presets/{name}.yaml")
    card, tables = load_card(ROOT / f"data/tasks/{params.tasks[0]}.yaml"), {}
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("iid", "ood"):
            raw, out = Path(scratch, "raw", kind), Path(scratch, kind)
            download(card, kind, ROOT, data, raw)
            prepare(card, kind, raw, out, **params.data.model_dump())
            tables |= {name: Dataset.open(out).table(name) for name in Dataset.open(out).sets}
    columns = dict(zip(SEGMENT_COLUMNS, card.text, strict=False))
    return params, card, {name: table.rename(columns=columns) for name, table in tables.items()}


def train_as_preset(
    params: Params, text: list[str], train: pd.DataFrame, dev: pd.DataFrame, **options: object
) -> pessimix.Classifier:
    encoder, training = params.encoder, params.training
    return pessimix.train(
        train, dev=dev, text=text, label="label", encoder=encoder.name, max_length=encoder.max_length,
        frozen_layers=encoder.frozen_layers, epochs=training.epochs, batch_size=training.batch_size,
        lr=training.learning_rate, head_lr=training.head_learning_rate, balance_classes=training.balance_classes,
        **options,
    )  # fmt: skip
