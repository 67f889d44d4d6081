"""What `fix` returns for a model that Pessimix did not train."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pessimix.config.settings import require_rule
from pessimix.errors import PessimixError
from pessimix.files import give_usual_mode, require_empty, write_json
from pessimix.model.manifest import FIX_FILE, Manifest
from pessimix.model.model_card import CARD_FILE, stock_model_card
from pessimix.predictors.adjusted import adjusted
from pessimix.predictors.base import Predictor
from pessimix.predictors.estimator import EstimatorPredictor
from pessimix.predictors.model import Model


@dataclass(repr=False)
class EstimatorModel(Model):
    """`estimator` is the refitted copy, which needs only scikit-learn."""

    estimator_predictor: EstimatorPredictor
    manifest: Manifest

    @property
    def estimator(self) -> Any:
        return self.estimator_predictor.estimator

    def predictor(self, rule: str | None = None) -> Predictor:
        require_rule(self.manifest.rule_named(rule), has_discount=False)
        return adjusted(self.estimator_predictor, self.manifest)

    def save_pretrained(self, folder: str | Path) -> None:
        raise PessimixError("Pessimix writes no pickle. Save this model's `estimator` as you saved the first one.")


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
        require_rule(self.manifest.rule_named(rule), has_discount=False)
        return adjusted(self.network_predictor, self.manifest)

    def save_pretrained(self, folder: str | Path) -> None:
        from pessimix.model.pretrained import quietly

        folder, tokenizer = require_empty(folder), deepcopy(self.tokenizer)
        tokenizer.model_max_length = self.network_predictor.max_length  # so that it reads as much as it was checked on
        with quietly():
            self.model.save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        write_json(folder / FIX_FILE, self.manifest.training["fix"])
        (folder / CARD_FILE).write_text(stock_model_card(self.manifest), encoding="utf-8")
        give_usual_mode(folder)
