"""How strongly something goes with one label, against all the others. Every figure is from a two-by-two table."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import entr
from scipy.stats import hypergeom

PRIOR_ROWS = 2  # with no link, added to each side, so that a few rows cannot show a strong one


@dataclass(frozen=True)
class Link:
    """Its counts may be arrays, and its figures then are."""

    both: Any  # rows that hold the cue and have the label
    holders: Any
    labelled: Any
    rows: Any

    @classmethod
    def of(cls, held: np.ndarray, has_label: np.ndarray) -> Self:
        return cls(int((held & has_label).sum()), int(held.sum()), int(has_label.sum()), len(held))

    @classmethod
    def of_each(cls, counts: np.ndarray, sizes: np.ndarray, labels_a_row: int = 1) -> Self:
        """`counts` is (cues, labels), and `sizes` has each label's rows."""
        return cls(counts, counts.sum(1, keepdims=True) / labels_a_row, sizes, sizes.sum() / labels_a_row)

    @property
    def rates(self) -> tuple[Any, Any]:
        """The shares that hold the cue, of the rows with the label and of the others."""
        others = self.rows - self.labelled
        return self.both / np.maximum(self.labelled, 1), (self.holders - self.both) / np.maximum(others, 1)

    @property
    def bits(self) -> Any:
        """What the cue tells of the label, were half of the rows to have it: from 0 to 1, and 0 if it tells against."""
        own, other = self.rates
        return (own > other) * (_entropy((own + other) / 2) - (_entropy(own) + _entropy(other)) / 2).clip(min=0)

    @property
    def log_odds(self) -> Any:
        share = np.clip(self.labelled / self.rows, 1e-6, 1 - 1e-6)

        def logit(some: Any, of: Any) -> Any:
            return np.log((some + PRIOR_ROWS * share) / (of - some + PRIOR_ROWS * (1 - share)))

        return logit(self.both, self.holders) - logit(self.labelled - self.both, self.rows - self.holders)

    @property
    def z(self) -> Any:
        share = self.labelled / self.rows
        variance = self.holders * (1 - self.holders / self.rows) * share * (1 - share)
        return (self.both - self.holders * share - 0.5) / np.sqrt(variance + 0.25)

    @property
    def p_value(self) -> Any:
        """Fisher's exact test, one-sided."""
        return hypergeom.sf(self.both - 1, self.rows, self.labelled, self.holders)


def pooled(first: np.ndarray, second: np.ndarray, strata: np.ndarray) -> tuple[float, float]:
    """Mantel and Haenszel's log odds ratio of two yes-or-no arrays among rows of one stratum, and its z."""
    both, firsts, seconds, rows = (np.bincount(strata, each) for each in (first & second, first, second, None))
    rows = rows.clip(min=2)
    agree, differ = both * (rows - firsts - seconds + both) / rows, (firsts - both) * (seconds - both) / rows
    variance = firsts * seconds * (rows - firsts) * (rows - seconds) / (rows**2 * (rows - 1.0))
    z = (both - firsts * seconds / rows).sum() / np.sqrt(variance.sum() + 0.25)
    return float(np.log((agree.sum() + 0.1) / (differ.sum() + 0.1))), float(z)


def _entropy(share: Any) -> Any:
    return (entr(share) + entr(1 - share)) / np.log(2)
