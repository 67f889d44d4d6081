"""What a model stands to lose with a cue, from its answers on one file.

The rows fall into cells, by the cue's value and the gold class. A link that changed would change how common each cell
is, and not how the model fares in it. So each score is a mean of the cells' recalls, under other weights.
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from pessimix.evaluation.neutral import neutral_cells
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.findings import Cell, Finding, Score, Stakes
from pessimix.shortcuts.sides import rows_named
from pessimix.shortcuts.stakes_wording import what_is_at_stake
from pessimix.shortcuts.statistics import Z, wilson

MOST_UNSEEN = 0.01  # of a score's weight, on cells that the file has nothing like
WIDEST_MARGIN = 0.15
FEWEST_ROWS, ENOUGH_ROWS = 3, 10  # of a cell: to be called the worst, and not to be called scarce
CELLS_LISTED = 6
FITTING_ROUNDS = 100


def stakes_of(finding: Finding, answered: AnsweredSet) -> Stakes | None:
    """None if the rows all have one value, or one class."""
    if (cue := finding.cue).obstacle(answered.texts):
        return None
    present = np.flatnonzero(np.bincount(values := cue.values(answered.texts)))
    shape = len(present), len(answered.label_map.labels)
    if min(shape) < 2:
        return None
    cells = present.searchsorted(values) * shape[1] + answered.gold
    right = answered.is_right
    counts, hits = (np.bincount(cells, some, shape[0] * shape[1]).reshape(shape) for some in (None, right))
    recalls, known = _recalls(hits, counts)
    inflation = _inflation(answered, cells, right - recalls.ravel()[cells], counts.ravel())
    # A right and a wrong row are added, so that a few rows which agree are no certainty.
    variances = known * inflation * (hits + 1) * (counts - hits + 1) / (counts + 2) ** 2 / counts.clip(min=1)

    def score(mix: np.ndarray) -> Score:
        weights = mix / mix.sum(0) / shape[1]
        unseen, margin = weights[~known].sum(), Z * np.sqrt((weights**2 * variances).sum())
        least = (weights * recalls)[known].sum()
        is_shown = unseen <= MOST_UNSEEN and (margin <= WIDEST_MARGIN or mix is counts)
        interval = np.clip([least - margin, least + unseen + margin], 0, 1).tolist()
        return Score(float((weights * recalls).sum()) if is_shown else None, interval)

    def cell(place: np.integer) -> Cell:
        value, gold = divmod(int(place), shape[1])
        rows, recall = int(counts[value, gold]), float(recalls[value, gold])
        return Cell(
            rows_named(finding, present[value], answered.texts),
            answered.label_map.labels[gold],
            rows,
            recall if rows else None,
        )

    neutral = neutral_cells(counts)
    is_linked = chdtrc(np.prod(np.subtract(shape, 1)), ((counts - neutral) ** 2 / neutral).sum()) < 0.05
    reverse = _reversed(counts) if is_linked else neutral
    scarce = np.flatnonzero((counts < ENOUGH_ROWS) & (np.maximum(neutral, reverse) > counts))
    scarce = scarce[np.argsort(-(reverse / (counts + 1)).flat[scarce], kind="stable")]
    # By the top of its interval, or among many cells the worst would be a small one that had bad luck.
    full = np.flatnonzero(counts >= FEWEST_ROWS)
    worst = min(full, key=lambda place: wilson(recalls.item(place), counts.item(place))[1], default=None)
    stakes = Stakes(
        as_is=score(counts),
        unlinked=score(neutral),
        reversed=score(reverse) if is_linked else None,
        worst=None if worst is None else cell(worst),
        scarce=list(map(cell, scarce[:CELLS_LISTED])),
    )
    return replace(stakes, meaning=what_is_at_stake(stakes))


def _recalls(hits: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And whether each is known. An empty cell has that of its class, among the values that favour the same class."""
    favoured = (counts / counts.sum(0)).argmax(1)
    alike = np.eye(counts.shape[1])[favoured]
    near_hits, near_counts = (alike @ (alike.T @ table) for table in (hits, counts))
    borrowed = np.where(near_counts > 0, near_hits / near_counts.clip(min=1), hits.sum(0) / counts.sum(0))
    return np.where(counts > 0, hits / counts.clip(min=1), borrowed), near_counts > 0


def _reversed(counts: np.ndarray) -> np.ndarray:
    """The table with these margins and every odds ratio turned over, by iterative proportional fitting."""
    table, by_value, by_class = 1 / counts.clip(min=0.5), counts.sum(1), counts.sum(0)
    for _ in range(FITTING_ROUNDS):
        table *= (by_value / table.sum(1))[:, None]
        table *= by_class / table.sum(0)
    return table


def _inflation(answered: AnsweredSet, cells: np.ndarray, residuals: np.ndarray, counts: np.ndarray) -> float:
    """How many times repeats and clusters multiply a score's variance."""
    if answered.counting.is_independent:
        return 1.0
    parts = residuals / counts[cells]
    return max(1.0, float((np.bincount(answered.counting.clusters, parts) ** 2).sum() / max(parts @ parts, 1e-12)))
