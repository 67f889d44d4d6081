"""A preset's tables and plain classifier, made as the pipeline makes them but in one process."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import pessimix
from pessimix.config.cards import TaskCard, load_card
from pessimix.config.params import Params
from pessimix.data.dataset import SEGMENT_COLUMNS, Dataset
from pessimix.data.label_map import LabelMap
from pessimix.data.prepare import prepare
from pessimix.data.sources import download
from pessimix.evaluation.gold_set import GoldSet
from pessimix.model.encoder import Encoder
from pessimix.model.network import with_frozen_states
from pessimix.model.tokens import TokenRows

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


def gold_sets(card: TaskCard, labels: list[str], tables: dict[str, pd.DataFrame]) -> dict[str, GoldSet]:
    sets = {}
    for name, table in tables.items():
        names = card.ood[name].map_from(labels) if name in card.ood else dict(zip(labels, labels, strict=True))
        label_map = LabelMap(labels, list(dict.fromkeys(names.values())), names)
        sets[name] = GoldSet(label_map, label_map.gold(table))
    return sets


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


def share_frozen_layers(known: dict[bytes, np.ndarray]) -> None:
    """Run the frozen layers once for each row, for all of a task's models, as the pipeline's `encode` stage does."""
    compute, forward = Encoder.frozen_output, Encoder.forward

    def frozen_output(encoder: Encoder, rows: TokenRows) -> torch.Tensor:
        keys = [ids.tobytes() for ids in np.split(rows.ids.astype(np.int32), rows.starts[1:])]
        if len(new := np.flatnonzero([key not in known for key in keys])):
            some = rows.take(new)
            states = np.split(compute(encoder, some).cpu().numpy(), some.starts[1:])
            known.update(zip((keys[row] for row in new), states, strict=True))
        return torch.from_numpy(np.concatenate([known[key] for key in keys]))

    def forward_from_known(encoder: Encoder, rows: TokenRows, words: torch.Tensor | None = None) -> torch.Tensor:
        if rows.states is None and words is None and not encoder.training:
            rows = with_frozen_states(encoder, rows)
        return forward(encoder, rows, words)

    Encoder.frozen_output, Encoder.forward = frozen_output, forward_from_known
