"""What the budgeted rule takes from a model's scores: a share of what a shallow model says of the text."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pessimix.cues.kinds import Feature, cue_from_json
from pessimix.cues.lexicon import Lexicon
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError
from pessimix.files import read_json, write_json
from pessimix.model.manifest import DISCOUNT_FILE

FORMAT_VERSION = 2  # which adds `others`. A discount with none is written as version 1
CLASSES_NAMED = 3


@dataclass(frozen=True, eq=False)
class ShallowModel:
    """A linear classifier of which cues a row holds."""

    cues: Lexicon
    weights: np.ndarray  # (cues, labels)
    bias: np.ndarray  # (labels,)
    max_words: int | None = None  # how much of each text it reads

    def logits(self, texts: Texts) -> np.ndarray:
        return self.cues.held_by(texts.cut_to(self.max_words)) @ self.weights + self.bias


@dataclass(frozen=True)
class Calibration:
    strength: float
    budget: float  # in points of dev accuracy, as is the cost
    cost: float
    dev_rows: int


@dataclass(frozen=True)
class ClassCost:
    label: str
    dev_rows: int
    recall: float
    budgeted_recall: float


@dataclass(frozen=True)
class Discount:
    shallow: ShallowModel
    calibration: Calibration
    costly_classes: list[ClassCost] = field(default_factory=list)  # those that pay far more than the budget
    unmeasured_classes: list[str] = field(default_factory=list)  # those with too few dev rows to tell

    def on(self, texts: Texts | Sequence[Sequence[str]]) -> np.ndarray:
        """(rows, labels): what to take from each log-probability."""
        return self.calibration.strength * self.shallow.logits(texts if isinstance(texts, Texts) else Texts(texts))

    logits = on

    def describe(self) -> str:
        return "\n".join([self.summary(), *self.cautions()])

    def summary(self) -> str:
        found = self.calibration
        if not len(self.shallow.cues):
            return "No word or feature clearly goes with a label in train, so the budgeted rule has no cue to discount."
        return (
            f"The budgeted rule discounts {len(self.shallow.cues):,} cues at strength {found.strength:g}. It costs "
            f"{found.cost:z.1f} points of accuracy on the {found.dev_rows:,} dev rows that set it, "
            f"within a budget of {found.budget:g}."
        )

    def cautions(self) -> list[str]:
        """One line each, about the classes for which the budget does not hold."""
        lines = [
            f"Under the budgeted rule, the recall of {_quoted(cost.label)} falls from {cost.recall:.0%} to "
            f"{cost.budgeted_recall:.0%} on its {cost.dev_rows:,} dev rows."
            for cost in self.costly_classes[:CLASSES_NAMED]
        ]
        if others := self.costly_classes[CLASSES_NAMED:]:
            lines.append(f"{len(others)} more of the classes pay far more than the budget; {DISCOUNT_FILE} lists them.")
        if names := self.unmeasured_classes:
            named = ", ".join(map(_quoted, names[:CLASSES_NAMED]))
            more = f" and {len(names) - CLASSES_NAMED} more" if len(names) > CLASSES_NAMED else ""
            lines.append(f"Dev has too few rows of {named}{more} to measure what the budgeted rule costs there.")
        return lines

    def to_json(self) -> dict[str, Any]:
        shallow = self.shallow
        numbers = {"weights": shallow.weights.tolist(), "bias": shallow.bias.tolist()}
        optional = {
            "others": [cue.to_json() for cue in shallow.cues.others],
            "max_words": shallow.max_words,
            "costly_classes": list(map(asdict, self.costly_classes)),
            "unmeasured_classes": self.unmeasured_classes,
        }
        present = {key: value for key, value in optional.items() if value}
        cues = {"words": shallow.cues.words, "features": list(map(asdict, shallow.cues.features))}
        return {"calibration": asdict(self.calibration), **present, **cues, **numbers}

    def write(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION if self.shallow.cues.others else 1, **self.to_json()})

    @classmethod
    def read(cls, path: Path) -> Discount | None:
        """None if there is no such file, as for a model that was saved without the rule."""
        if not path.exists():
            return None
        try:
            fields = read_json(path)
            if (version := fields["format_version"]) in (1, FORMAT_VERSION):
                others = list(map(cue_from_json, fields["others"] if version > 1 else []))
                cues = Lexicon(fields["words"], [Feature(**feature) for feature in fields["features"]], others)
                bias = np.array(fields["bias"], float)
                weights = np.array(fields["weights"], float).reshape(len(cues), len(bias))
                max_words = fields.get("max_words")
                if max_words is not None and (not isinstance(max_words, int) or max_words < 1):
                    raise ValueError(f"max_words is {max_words}")
                return cls(
                    ShallowModel(cues, weights, bias, max_words),
                    Calibration(**fields["calibration"]),
                    [ClassCost(**cost) for cost in fields.get("costly_classes", [])],
                    list(fields.get("unmeasured_classes", [])),
                )
        except (ValueError, TypeError, KeyError) as error:
            raise PessimixError(f"{path} is damaged ({error!r}). Copy the model again.") from error
        raise PessimixError(
            f"{path} has format_version {version!r}, and this release reads up to {FORMAT_VERSION}. Upgrade Pessimix."
        )

    @classmethod
    def saved_in(cls, folder: Path) -> Discount | None:
        return cls.read(folder / DISCOUNT_FILE)


def _quoted(label: str) -> str:
    """On one line, whatever the label holds."""
    return json.dumps(label, ensure_ascii=False)
