"""A trained model with its tokenizer and label names: what is saved, loaded and shipped."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import save_file
from transformers import PreTrainedTokenizerBase

from pessimix.config.settings import BUDGETED, DEFAULT_RULE, DeviceSettings, require_rule
from pessimix.errors import PessimixError
from pessimix.files import give_usual_mode, require_empty, write_json
from pessimix.model.checksums import verify_checksums, write_checksums
from pessimix.model.devices import place
from pessimix.model.discount import Discount
from pessimix.model.heads import load_head
from pessimix.model.manifest import DISCOUNT_FILE, Manifest
from pessimix.model.model_card import write_descriptions
from pessimix.model.network import Network
from pessimix.model.pretrained import (
    as_encoder,
    load_tokenizer,
    load_transformer,
    opening,
    quietly,
    require_finite_weights,
)
from pessimix.predictors.adjusted import adjusted
from pessimix.predictors.base import Predictor
from pessimix.predictors.model import Model
from pessimix.predictors.network import NetworkPredictor

HEAD_FILE = "head.safetensors"


@dataclass(repr=False)
class Classifier(Model):
    """A model that Pessimix trained."""

    network: Network
    tokenizer: PreTrainedTokenizerBase
    manifest: Manifest
    discount: Discount | None = None  # for the rule `budgeted`, if an earlier release saved the model with it

    @classmethod
    def from_pretrained(cls, folder: str | Path, device: str | None = None, precision: str = "auto") -> Classifier:
        folder = Path(folder)
        manifest = Manifest.read(folder)
        with opening(folder):
            verify_checksums(folder)
            discount = None if manifest.subtraction else manifest.discount_in(folder)
            head = load_head(manifest.head, folder / HEAD_FILE)
            require_finite_weights(head, folder / HEAD_FILE)
            network = Network(as_encoder(load_transformer(folder)), head).eval()
            model = cls(network, load_tokenizer(folder, manifest.max_length), manifest, discount)
            # Parts that are sound alone may not fit together.
            model.predict([["a"] * len(manifest.text_columns)], DEFAULT_RULE)
        place(network, DeviceSettings(str(device or "auto"), precision))
        return model

    def save_pretrained(self, folder: str | Path) -> None:
        if self.manifest.subtraction and not self.manifest.subtraction.can_be_saved:
            raise PessimixError(
                "This model subtracts a cue that is a function, which no file can hold. Use the model from Python, or "
                "fix it with a remedy that changes its weights."
            )
        folder = require_empty(folder)
        with quietly():
            self.network.encoder.transformer.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        save_file(self.network.head.state_dict(), folder / HEAD_FILE)
        write_checksums(folder)
        if self.discount:
            write_json(folder / DISCOUNT_FILE, self.discount.fields)
        write_descriptions(folder, self.manifest)
        give_usual_mode(folder)

    def predictor(self, rule: str | None = None) -> Predictor:
        rule = self.manifest.rule_named(rule)
        require_rule(rule, has_discount=self.discount is not None)
        network_rule = DEFAULT_RULE if rule == BUDGETED else rule
        plain = NetworkPredictor(self.network, self.tokenizer, self.labels, self.manifest.max_length, network_rule)
        return adjusted(plain, self.manifest, self.discount, rule)
