"""A trained model with its tokenizer and label names: what is saved, loaded and shipped."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from transformers import PreTrainedTokenizerBase

from pessimix.config.settings import require_rule
from pessimix.errors import PessimixError
from pessimix.limits import MAX_CELL_CHARACTERS
from pessimix.model.answers import as_answers
from pessimix.model.card import write_descriptions
from pessimix.model.discount import Discount
from pessimix.model.encoder import Encoder
from pessimix.model.heads import build_head
from pessimix.model.manifest import Manifest
from pessimix.model.network import Advance, Network
from pessimix.model.predictions import Predictions
from pessimix.model.pretrained import default_device, load_tokenizer, load_transformer, opening, quietly
from pessimix.model.tokens import tokenize

HEAD_FILE = "head.safetensors"
ROWS_PER_CHUNK = 4096


@dataclass
class Classifier:
    network: Network
    tokenizer: PreTrainedTokenizerBase
    manifest: Manifest
    discount: Discount | None = None

    @property
    def labels(self) -> list[str]:
        return self.manifest.labels

    @classmethod
    def from_pretrained(cls, folder: str | Path, device: str | None = None) -> Classifier:
        folder = Path(folder)
        manifest = Manifest.read(folder)
        discount = Discount.saved_in(folder)
        with opening(folder):
            head = build_head(manifest.head)
            head.load_state_dict(load_file(folder / HEAD_FILE))
        network = Network(Encoder(load_transformer(folder)), head).to(device or default_device()).eval()
        return cls(network, load_tokenizer(folder, manifest.max_length), manifest, discount)

    def save_pretrained(self, folder: str | Path) -> None:
        """Write the model into a new or empty folder."""
        folder = Path(folder)
        if folder.exists() and any(folder.iterdir()):
            raise PessimixError(f"{folder} is not empty. Save the model in a new folder.")
        with quietly():
            self.network.encoder.transformer.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        save_file(self.network.head.state_dict(), folder / HEAD_FILE)
        write_descriptions(folder, self.manifest, self.discount)

    def predict(
        self, texts: Iterable[str] | Iterable[Sequence[str]], rule: str | None = None, details: bool = False
    ) -> list[dict[str, Any]]:
        """`{"label": name, "scores": {name: p}}` for each text, or each pair of texts, in order.

        `details` adds each expert's vote, the router's weights, the experts' disagreement, and whether
        the text was truncated.
        """
        rule = rule or self.manifest.rule
        require_rule(rule, has_discount=self.discount is not None)
        # Iterating over any of these would answer for its letters, keys or column names.
        if isinstance(texts, str | Mapping) or hasattr(texts, "columns"):
            raise PessimixError(
                f"predict takes a list of rows, not a {type(texts).__name__}. Put a single text in a list, "
                "and give a table as table[columns].to_numpy()."
            )
        answers: list[dict[str, Any]] = []
        remaining = iter(texts)
        while chunk := list(islice(remaining, ROWS_PER_CHUNK)):
            checked = [self._segments(row, number) for number, row in enumerate(chunk, len(answers))]
            segments = list(zip(*checked, strict=True))
            predictions, truncated = self.run(segments)
            discounts = self.discount.on(segments) if self.discount and rule == "budgeted" else None
            answers += as_answers(predictions, self.manifest, rule, truncated if details else None, discounts)
        return answers

    def run(self, segments: Sequence[Sequence[str]], advance: Advance = int) -> tuple[Predictions, list[bool]]:
        """One pass over one list of texts for each segment. Also returns which rows were truncated."""
        rows, truncated = tokenize(self.tokenizer, segments, self.manifest.max_length)
        return self.network.predict(rows, advance), truncated.tolist()

    def _segments(self, row: Any, number: int) -> tuple[str, ...]:
        columns = self.manifest.text_columns
        is_list = isinstance(row, Iterable) and not isinstance(row, str | dict)
        texts = tuple(row) if is_list else (row,)
        if len(texts) != len(columns) or not all(isinstance(text, str) for text in texts):
            expected = "one text" if len(columns) == 1 else f"a pair of texts ({', '.join(columns)})"
            raise PessimixError(f"This model reads {expected} a row, but item {number} is {row!r:.80}.")
        if (longest := max(map(len, texts))) > MAX_CELL_CHARACTERS:
            raise PessimixError(f"Item {number} has {longest:,} characters; the limit is {MAX_CELL_CHARACTERS:,}.")
        return texts
