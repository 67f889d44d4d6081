"""What the training rows cannot undo without an edit, and which rows would."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from pessimix.cues.kinds import Cue
from pessimix.errors import PessimixError, warn
from pessimix.evaluation.neutral import LARGEST_WEIGHT
from pessimix.fixing.problem import Problem

LEAST_SHARED = 10  # rows of two labels under the same values, to show what else tells them apart
CELLS_NAMED = 3


def require_counter_examples(problem: Problem) -> None:
    """Each label must share a value with another, and through it with all. An empty cell alone is no obstacle."""
    for name, cue in problem.cues.items():
        counts = problem.counts(cue)
        present = np.flatnonzero(totals := counts.sum(0))
        shared = np.array([np.minimum(counts[:, [label]], counts[:, present]).sum(0) for label in present])
        enough = np.minimum(LEAST_SHARED, np.minimum.outer(totals[present], totals[present]) / 2)
        islands, island_of = connected_components(shared >= enough, directed=False)
        if islands > 1:
            apart = [problem.labels[label] for label in present[island_of == np.bincount(island_of).argmin()]]
            raise PessimixError(
                f'These rows cannot repair the cue "{name}". It alone tells {" and ".join(apart[:CELLS_NAMED])} from '
                "the rest, so they do not show what else a model could go by. Collect rows that go against it: "
                f"{_lacking(cue, problem, 0.5)}. A hundred of each is a start."
                + " Or move its words to other rows, with the remedy scramble."
                * cue.can_edit
            )


def warn_of_empty_cells(problem: Problem) -> None:
    for name, cue in problem.cues.items():
        if cells := _lacking(cue, problem, 1 / LARGEST_WEIGHT, LEAST_SHARED):
            warn(
                f'Weights will leave much of the link of "{name}", since there are hardly any {cells}. Collect some, '
                "or train a network with the remedy offset, which needs none. Both `fix` and `repair` have it."
            )


def _lacking(cue: Cue, problem: Problem, share: float, least_expected: float = 0) -> str:
    """The largest cells that have under this share of the rows that they would have with no link."""
    counts = problem.counts(cue)
    expected = np.outer(counts.sum(1), problem.shares)
    missing = np.where((counts < share * expected) & (expected >= least_expected), expected - counts, 0)
    cells = np.argsort(-missing, axis=None, kind="stable")[: min(CELLS_NAMED, np.count_nonzero(missing))]
    sides = [f"with {side.describe(False)}" for side in cue.sides()] if cue.many_valued else ["without it", "with it"]
    values, labels = np.unravel_index(cells, counts.shape)
    return " and ".join(
        f"{problem.labels[label]} rows {sides[value]}" for value, label in zip(values, labels, strict=True)
    )
