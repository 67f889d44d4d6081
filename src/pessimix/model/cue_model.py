"""What some cues alone say of the label. A model that `subtract` fixed keeps one, and takes it from its scores."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pessimix.cues.kinds import Cue, cue_from_json
from pessimix.cues.texts import Texts


@dataclass(frozen=True, eq=False)
class CueModel:
    """A linear classifier of which cues a row holds."""

    cues: Sequence[Cue]
    weights: np.ndarray  # (cues, labels)
    bias: np.ndarray  # (labels,)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> CueModel:
        cues = list(map(cue_from_json, fields["cues"]))
        if not all(cue.can_be_subtracted for cue in cues):
            raise ValueError("it subtracts a cue that needs more than a row's text")
        return cls(cues, *weights_and_bias(fields, len(cues)))

    def to_json(self) -> dict[str, Any]:
        cues = [cue.to_json() for cue in self.cues]
        return {"cues": cues, "weights": self.weights.tolist(), "bias": self.bias.tolist()}

    @property
    def can_be_saved(self) -> bool:
        return all(cue.can_be_saved for cue in self.cues)

    def logits(self, texts: Texts) -> np.ndarray:
        """(rows, labels)."""
        logits = np.tile(self.bias, (len(texts), 1))
        for cue, weights in zip(self.cues, self.weights, strict=True):
            logits[cue.rows(texts).astype(int)] += weights
        return logits


def weights_and_bias(fields: Mapping[str, Any], cues: int) -> tuple[np.ndarray, np.ndarray]:
    bias = np.array(fields["bias"], float)
    weights = np.array(fields["weights"], float).reshape(cues, len(bias))
    if not np.isfinite(np.abs(weights).sum() + np.abs(bias).sum()):
        raise ValueError("it has numbers that are NaN or infinite")
    return weights, bias
