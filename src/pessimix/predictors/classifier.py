"""A trained model with its tokenizer and label names: what is saved, loaded and shipped."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.torch import save_file
from transformers import PreTrainedTokenizerBase

from pessimix.config.settings import DeviceSettings
from pessimix.cues.texts import Row, Texts
from pessimix.data.tables import Table, is_table, text_table
from pessimix.errors import PessimixError
from pessimix.files import give_usual_mode
from pessimix.limits import MAX_CELL_CHARACTERS
from pessimix.model.checksums import verify_checksums, write_checksums
from pessimix.model.devices import place
from pessimix.model.discount import Discount
from pessimix.model.heads import load_head
from pessimix.model.manifest import DISCOUNT_FILE, Manifest, choose_columns
from pessimix.model.model_card import write_descriptions
from pessimix.model.network import Advance, Network
from pessimix.model.predictions import Predictions
from pessimix.model.pretrained import (
    as_encoder,
    load_tokenizer,
    load_transformer,
    opening,
    quietly,
    require_finite_weights,
)
from pessimix.predictors.answers import as_answers
from pessimix.predictors.base import Predictor
from pessimix.predictors.budgeted import under_rule
from pessimix.predictors.network import NetworkPredictor

HEAD_FILE = "head.safetensors"
ROWS_PER_CHUNK = 4096

Inputs = Iterable[str] | Iterable[Sequence[str]] | Table


@dataclass(repr=False)
class Classifier:
    network: Network
    tokenizer: PreTrainedTokenizerBase
    manifest: Manifest
    discount: Discount | None = None

    @property
    def labels(self) -> list[str]:
        return self.manifest.labels

    def __repr__(self) -> str:
        return self.manifest.describe()

    @classmethod
    def from_pretrained(cls, folder: str | Path, device: str | None = None, precision: str = "auto") -> Classifier:
        folder = Path(folder)
        manifest = Manifest.read(folder)
        with opening(folder):
            verify_checksums(folder)
            if discount := Discount.saved_in(folder):
                _require_fit(discount, manifest, folder / DISCOUNT_FILE)
            head = load_head(manifest.head, folder / HEAD_FILE)
            require_finite_weights(head, folder / HEAD_FILE)
            network = Network(as_encoder(load_transformer(folder)), head).eval()
            model = cls(network, load_tokenizer(folder, manifest.max_length), manifest, discount)
            model.run([["a"]] * len(manifest.text_columns))  # parts that are sound alone may not fit together
        place(network, DeviceSettings(str(device or "auto"), precision))
        return model

    def save_pretrained(self, folder: str | Path) -> None:
        """Write the model into a new or empty folder."""
        folder = Path(folder)
        if folder.exists() and any(folder.iterdir()):
            raise PessimixError(f"{folder} is not empty. Save the model in a new folder.")
        with quietly():
            self.network.encoder.transformer.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        save_file(self.network.head.state_dict(), folder / HEAD_FILE)
        write_checksums(folder)
        write_descriptions(folder, self.manifest, self.discount)
        give_usual_mode(folder)

    write = save_pretrained

    def predictor(self, rule: str | None = None) -> Predictor:
        return under_rule(self._network_predictor(), rule or self.manifest.rule, self.discount)

    def predict(
        self, texts: Inputs, rule: str | None = None, details: bool = False, *, text: str | Sequence[str] | None = None
    ) -> list[dict[str, Any]]:
        """`{"label": name, "scores": {name: p}}` for each text, each pair of texts or each row of a table, in order.

        `details` adds each expert's vote, the router's weights, the experts' disagreement, and whether the text was
        truncated. `text` names a table's text columns, if they are not named as in training.
        """
        predictor = self.predictor(rule)
        chunks = map(predictor.score, self._chunks(texts, text))
        return [answer for scores in chunks for answer in as_answers(predictor, scores, details)]

    def predict_proba(
        self, texts: Inputs, rule: str | None = None, *, text: str | Sequence[str] | None = None
    ) -> np.ndarray:
        """(rows, labels) probabilities for the same inputs, in the order of `labels`."""
        chunks = map(self.predictor(rule).probabilities, self._chunks(texts, text))
        return np.concatenate([np.empty((0, len(self.labels))), *chunks])

    def run(self, segments: Sequence[Sequence[str]], advance: Advance = int) -> tuple[Predictions, list[bool]]:
        """Every expert's opinion of one list of texts for each segment, and which rows were truncated."""
        predictions, truncated = self._network_predictor().run(segments, advance)
        return predictions, truncated.tolist()

    def _network_predictor(self) -> NetworkPredictor:
        return NetworkPredictor(self.network, self.tokenizer, self.labels, self.manifest.max_length)

    def _chunks(self, given: Inputs, text: str | Sequence[str] | None) -> Iterator[Texts]:
        if isinstance(given, str | Mapping):  # iterating over it would answer for its letters or keys
            raise PessimixError(
                f"predict takes a table or a list of rows, not a {type(given).__name__}. Put a single text in a list."
            )
        if is_table(given):
            given = text_table(given, choose_columns(self.manifest, text)[0]).itertuples(index=False, name=None)
        rows = map(self._checked, enumerate(given))
        while chunk := list(islice(rows, ROWS_PER_CHUNK)):
            yield Texts.from_rows(chunk)

    def _checked(self, numbered: tuple[int, Any]) -> Row:
        (number, row), columns = numbered, self.manifest.text_columns
        is_list = isinstance(row, Iterable) and not isinstance(row, str | dict)
        texts = tuple(row) if is_list else (row,)
        if len(texts) != len(columns) or not all(isinstance(text, str) for text in texts):
            expected = "one text" if len(columns) == 1 else f"a pair of texts ({', '.join(columns)})"
            raise PessimixError(f"This model reads {expected} a row, but item {number} is {row!r:.80}.")
        if (longest := max(map(len, texts))) > MAX_CELL_CHARACTERS:
            raise PessimixError(f"Item {number} has {longest:,} characters; the limit is {MAX_CELL_CHARACTERS:,}.")
        return texts


def _require_fit(discount: Discount, manifest: Manifest, path: Path) -> None:
    shallow, remedy = discount.shallow, "Delete it, and calibrate the model again."
    found, expected = (len(shallow.bias), len(shallow.cues.words)), (len(manifest.labels), len(manifest.text_columns))
    if found != expected:
        raise PessimixError(
            f"{path} is for {found[0]} labels and {found[1]} text column(s), but the model has {expected[0]} and "
            f"{expected[1]}. {remedy}"
        )
    try:
        discount.describe()
        discount.on([["a"]] * len(manifest.text_columns))
        largest = discount.calibration.strength * float(np.abs(shallow.weights).sum() + np.abs(shallow.bias).sum())
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise PessimixError(f"{path} is damaged ({error}). {remedy}") from error
    if not np.isfinite(largest):
        raise PessimixError(f"{path} has numbers that are NaN or infinite. {remedy}")
