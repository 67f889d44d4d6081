"""What the budgeted rule takes from a model's scores: a share of what a shallow model says of the text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pessimix.cues.kinds import Feature
from pessimix.cues.lexicon import Lexicon
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError
from pessimix.files import read_json, write_json
from pessimix.model.manifest import DISCOUNT_FILE

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class ShallowModel:
    """A linear classifier of which cues a row holds."""

    cues: Lexicon
    weights: np.ndarray  # (cues, labels)
    bias: np.ndarray  # (labels,)

    def logits(self, texts: Texts) -> np.ndarray:
        return self.cues.held_by(texts) @ self.weights + self.bias


@dataclass(frozen=True)
class Calibration:
    strength: float
    budget: float  # in points of dev accuracy, as is the cost
    cost: float
    dev_rows: int


@dataclass(frozen=True)
class Discount:
    shallow: ShallowModel
    calibration: Calibration

    def on(self, texts: Texts | Sequence[Sequence[str]]) -> np.ndarray:
        """(rows, labels): what to take from each log-probability."""
        return self.calibration.strength * self.shallow.logits(texts if isinstance(texts, Texts) else Texts(texts))

    def describe(self) -> str:
        found = self.calibration
        if not len(self.shallow.cues):
            return "No word or feature clearly goes with a label in train, so the budgeted rule has no cue to discount."
        return (
            f"The budgeted rule discounts {len(self.shallow.cues):,} cues at strength {found.strength:g}. It costs "
            f"{found.cost:z.1f} points of accuracy on the {found.dev_rows:,} dev rows that set it, "
            f"within a budget of {found.budget:g}."
        )

    def to_json(self) -> dict[str, Any]:
        shallow = self.shallow
        numbers = {"weights": shallow.weights.tolist(), "bias": shallow.bias.tolist()}
        return {"calibration": asdict(self.calibration), **asdict(shallow.cues), **numbers}

    def write(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION, **self.to_json()})

    @classmethod
    def read(cls, path: Path) -> Discount | None:
        """None if there is no such file, as for a model that was saved without the rule."""
        if not path.exists():
            return None
        try:
            fields = read_json(path)
            if (version := fields["format_version"]) == FORMAT_VERSION:
                cues = Lexicon(fields["words"], [Feature(**feature) for feature in fields["features"]])
                bias = np.array(fields["bias"], float)
                weights = np.array(fields["weights"], float).reshape(len(cues), len(bias))
                return cls(ShallowModel(cues, weights, bias), Calibration(**fields["calibration"]))
        except (ValueError, TypeError, KeyError) as error:
            raise PessimixError(f"{path} is damaged ({error!r}). Copy the model again.") from error
        raise PessimixError(
            f"{path} has format_version {version!r}, and this release reads {FORMAT_VERSION}. Upgrade Pessimix."
        )

    @classmethod
    def saved_in(cls, folder: Path) -> Discount | None:
        return cls.read(folder / DISCOUNT_FILE)
