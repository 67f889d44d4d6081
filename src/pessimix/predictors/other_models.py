"""What `fix` returns for a model that Pessimix did not train."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pessimix.errors import PessimixError, argument
from pessimix.files import give_usual_mode, require_empty, write_json
from pessimix.model.discount import Discount
from pessimix.model.manifest import FIX_FILE, Manifest
from pessimix.model.model_card import stock_model_card
from pessimix.predictors.base import Predictor
from pessimix.predictors.budgeted import under_rule
from pessimix.predictors.model import Model
from pessimix.predictors.thresholded import with_threshold


@dataclass(repr=False)
class HuggingFaceModel(Model):
    """`model` and `tokenizer` are transformers' own, and so is the folder that it saves."""

    network_predictor: Any
    manifest: Manifest

    @property
    def model(self) -> Any:
        return self.network_predictor.stock

    @property
    def tokenizer(self) -> Any:
        return self.network_predictor.tokenizer

    def predictor(self, rule: str | None = None) -> Predictor:
        return under_rule(self.network_predictor, rule or "mixture", None)

    def save_pretrained(self, folder: str | Path) -> None:
        from pessimix.model.pretrained import quietly

        folder, tokenizer = require_empty(folder), deepcopy(self.tokenizer)
        tokenizer.model_max_length = self.network_predictor.max_length  # so that it reads as much as it was checked on
        with quietly():
            self.model.save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        write_json(folder / FIX_FILE, self.manifest.training["fix"])
        (folder / "README.md").write_text(stock_model_card(self.manifest), encoding="utf-8")
        give_usual_mode(folder)


@dataclass(repr=False)
class SubtractedModel(Model):
    """Any predictor, less a model of some cues."""

    wrapped: Predictor
    discount: Discount
    manifest: Manifest

    def predictor(self, rule: str | None = None) -> Predictor:
        return with_threshold(under_rule(self.wrapped, rule or "budgeted", self.discount), self.manifest.threshold)

    def save_pretrained(self, folder: str | Path) -> None:
        raise PessimixError(
            "Only a Pessimix model can be saved with a subtraction, since no other program would apply it. Use this "
            f"one from Python, or leave out {argument('remedy')} to change a Hugging Face classifier's weights."
        )
