"""A trained model with its tokenizer and label names: what is saved, loaded and shipped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.torch import save_file
from transformers import PreTrainedTokenizerBase

from pessimix.config.settings import DeviceSettings
from pessimix.errors import PessimixError
from pessimix.files import give_usual_mode, require_empty
from pessimix.model.checksums import verify_checksums, write_checksums
from pessimix.model.devices import place
from pessimix.model.discount import Discount
from pessimix.model.heads import load_head
from pessimix.model.manifest import DISCOUNT_FILE, Manifest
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
from pessimix.predictors.base import Predictor
from pessimix.predictors.budgeted import under_rule
from pessimix.predictors.model import Model
from pessimix.predictors.network import NetworkPredictor
from pessimix.predictors.thresholded import with_threshold

HEAD_FILE = "head.safetensors"


@dataclass(repr=False)
class Classifier(Model):
    """A model that Pessimix trained."""

    network: Network
    tokenizer: PreTrainedTokenizerBase
    manifest: Manifest
    discount: Discount | None = None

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
        folder = require_empty(folder)
        with quietly():
            self.network.encoder.transformer.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        save_file(self.network.head.state_dict(), folder / HEAD_FILE)
        write_checksums(folder)
        write_descriptions(folder, self.manifest, self.discount)
        give_usual_mode(folder)

    def predictor(self, rule: str | None = None) -> Predictor:
        predictor = under_rule(self._network_predictor(), rule or self.manifest.rule, self.discount)
        return with_threshold(predictor, self.manifest.threshold)

    def run(self, segments: Sequence[Sequence[str]], advance: Advance = int) -> tuple[Predictions, list[bool]]:
        """Every expert's opinion of one list of texts for each segment, and which rows were truncated."""
        predictions, truncated = self._network_predictor().run(segments, advance)
        return predictions, truncated.tolist()

    def _network_predictor(self) -> NetworkPredictor:
        return NetworkPredictor(self.network, self.tokenizer, self.labels, self.manifest.max_length)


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
