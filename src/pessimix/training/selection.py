"""Choosing K, then α, by the loss on the in-distribution dev set."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class DevScores:
    """A model's figures on dev, at its chosen epoch."""

    accuracy: float
    main_loss: float
    aux_loss: float
    balanced_accuracy: float | None = None  # the mean of the classes' recalls. Older runs did not record it

    @property
    def total_loss(self) -> float:
        """Unweighted, so that runs with different α can be compared."""
        return self.main_loss + self.aux_loss


def choose(candidates: Mapping[float, DevScores]) -> float:
    """The setting with the lowest L_main + L_aux, and the smallest setting on a tie."""
    return min(sorted(candidates), key=lambda setting: candidates[setting].total_loss)


def decided_by_penalty(candidates: Mapping[float, DevScores]) -> bool:
    """Whether another setting fits dev better, so that the winner owes its place to L_aux alone."""
    return candidates[choose(candidates)].main_loss > min(scores.main_loss for scores in candidates.values())
