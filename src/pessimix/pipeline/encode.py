"""Tokenise each set, and run the encoder's frozen layers over it, once for all of a task's runs."""

from pathlib import Path

import numpy as np
import pandas as pd
from transformers import PreTrainedTokenizerBase

from pessimix.config.settings import EncoderSettings
from pessimix.data.dataset import Dataset, segments
from pessimix.errors import warn
from pessimix.files import file_sha256, read_json, write_json
from pessimix.model.encoder import Encoder
from pessimix.model.network import with_frozen_states
from pessimix.model.pretrained import default_device, load_encoder, load_tokenizer
from pessimix.model.stored_rows import states_allocator, write_rows
from pessimix.model.tokens import TokenRows, tokenize
from pessimix.pipeline import paths
from pessimix.progress import progress


def encode(task: str, kind: str) -> None:
    dataset = Dataset.open(paths.tables(task, kind))
    encoder_stamp = read_json(paths.stamp(task, "encoder"))
    settings = EncoderSettings(**encoder_stamp["settings"])
    tokenizer = load_tokenizer(settings.name, settings.max_length)
    frozen = load_encoder(settings).to(default_device()) if settings.frozen_layers else None
    write_json(paths.encoded(task, kind, "sets.json"), list(dataset.sets))
    for name, info in dataset.sets.items():
        table, folder = dataset.table(name), paths.encoded(task, kind, name)
        folder.mkdir(exist_ok=True)
        rows, truncated = encode_table(f"{task} {name}", table, tokenizer, settings.max_length, frozen, folder)
        write_rows(rows, folder)
        np.save(folder / "labels.npy", table["label"].map(info.labels.index).to_numpy(np.int64))
        about = {
            "labels": info.labels,
            "text_columns": dataset.text_columns,
            "encoder": encoder_stamp,
            "data": {"source": info.source, "sha256": info.sha256, "rows": len(rows), "truncated": truncated},
            "arrays": {path.name: file_sha256(path) for path in sorted(folder.glob("*.npy"))},
        }
        write_json(folder / "about.json", about)


def encode_table(
    name: str,
    table: pd.DataFrame,
    tokenizer: PreTrainedTokenizerBase,
    max_length: int,
    frozen: Encoder | None,
    folder: Path | None = None,
) -> tuple[TokenRows, int]:
    """The rows, and how many were truncated. Frozen states go in `folder`, or else in memory."""
    rows, truncated = tokenize(tokenizer, segments(table), max_length)
    if truncated.any():
        warn(f"{name}: {truncated.sum():,} of {len(rows):,} rows were cut to {max_length} tokens.")
    if frozen:
        with progress(f"{name}: frozen layers", len(rows)) as advance:
            rows = with_frozen_states(frozen, rows, states_allocator(folder) if folder else None, advance)
    return rows, int(truncated.sum())
