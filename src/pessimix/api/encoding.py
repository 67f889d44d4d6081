"""A labelled table as the tokens, and any frozen layers' output, that training reads."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from pessimix.config.settings import DeviceSettings, EncoderSettings
from pessimix.data.dataset import segments
from pessimix.errors import warn
from pessimix.model.devices import place
from pessimix.model.network import with_frozen_states
from pessimix.model.pretrained import load_encoder, load_tokenizer
from pessimix.model.readability import check_language, check_readable
from pessimix.model.stored_rows import allocate_states
from pessimix.model.tokens import tokenize
from pessimix.progress import progress
from pessimix.training.examples import Examples


class TableEncoder:
    def __init__(self, settings: EncoderSettings, device: DeviceSettings) -> None:
        self.max_length = settings.max_length
        self.tokenizer = load_tokenizer(settings.name, settings.max_length)
        self.frozen = place(load_encoder(settings), device) if settings.frozen_layers else None

    def encode(
        self,
        name: str,
        table: pd.DataFrame,
        labels: Sequence[str],
        folder: Path,
        *,
        trained_on: bool = True,
        keep: bool = False,
    ) -> tuple[Examples, int]:
        """The examples, and how many rows were truncated.

        The frozen layers' output goes on `folder`'s disk, and with `keep` it stays there. A set that is only scored
        is not `trained_on`, and so it is not refused for being unreadable.
        """
        check_readable(self.tokenizer, segments(table), name, refuse=trained_on)
        if name == "train":
            check_language(self.tokenizer, segments(table), name)
        rows, truncated = tokenize(self.tokenizer, segments(table), self.max_length)
        if truncated.any():
            warn(f"{name}: {truncated.sum():,} of {len(rows):,} rows were cut to {self.max_length} tokens.")
        if self.frozen:
            with progress(f"{name}: frozen layers", len(rows)) as advance:
                rows = with_frozen_states(self.frozen, rows, partial(allocate_states, name, folder, keep), advance)
        return Examples(rows, pd.Index(labels).get_indexer(table["label"])), int(truncated.sum())
