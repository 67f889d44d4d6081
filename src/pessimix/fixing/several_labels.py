"""A repair of rows with several labels, after which the cues say nothing of any of them.

Moving a cue's words does that for every label at once. One weight a row can too, wherever rows go against each link.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Texts
from pessimix.data.several_labels import classes_of, combinations
from pessimix.errors import PessimixError, argument, warn
from pessimix.evaluation.neutral import LARGEST_WEIGHT, neutral_cells
from pessimix.fixing.coincidence import require_counter_examples
from pessimix.fixing.company import keeps_company
from pessimix.fixing.plain_rows import PlainRows
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.scramble import Scramble
from pessimix.names import listed

REMEDIES = ("auto", "scramble", "reweight", "offset")
ROUNDS, SETTLED = 100, 1e-3
FEWEST_ROWS = 20  # of one word in a list, for it to be weighted by itself
MUCH_LEFT, CLEAR_Z = 1 / 3, 4.0


def repair_several(
    texts: Texts, marks: pd.DataFrame, cues: Mapping[str, Cue], remedy: str, strength: float, seed: int
) -> tuple[str, PlainRows]:
    """The remedies' name, and the same rows in their order. Any offsets are (rows, labels), each for one logit."""
    if remedy not in REMEDIES:
        raise PessimixError(
            f"The remedy {remedy} adds rows, and could not tell all their labels. Choose one of {', '.join(REMEDIES)}."
        )
    gold = combinations(marks.to_numpy())
    rows = Rows(texts, gold)
    problem = Problem(list(map(str, range(gold.max() + 1))), cues, rows, rows, strength=strength)
    moved = {name: cue for name, cue in cues.items() if _is_moved(name, cue, problem, remedy)}
    others = {name: cue for name, cue in cues.items() if name not in moved}
    weights, offsets = np.ones(len(gold)), None
    if remedy == "offset":
        offsets = np.column_stack([_offsets(problem, label, marks[label].to_numpy(int)) for label in marks])
    elif others:
        weights = neutral_for_all(others, texts, marks.to_numpy())
        _warn_of_what_is_left(others, texts, marks, weights)
        weights **= strength
    if moved:
        rows = Scramble(problem, moved, strength).rewrite(rows, np.random.default_rng(seed))
    name = "+".join(["scramble"] * bool(moved) + ["offset" if remedy == "offset" else "reweight"] * bool(others))
    return name, PlainRows(rows.texts, gold, weights / weights.mean(), np.arange(len(gold)), offsets)


def neutral_for_all(cues: Mapping[str, Cue], texts: Texts, marks: np.ndarray) -> np.ndarray:
    """Raking: each table of a cue and a label is weighted to its cue-neutral counts in turn, until all have them."""
    members = [each for cue in cues.values() for each in cue.members() if len(each.rows(texts)) >= FEWEST_ROWS]
    values = np.column_stack([cue.values(texts) for cue in (*members, *cues.values())])
    # Rows that are alike in every cue and label weigh the same.
    kinds, kind_of, sizes = np.unique(np.hstack([values, marks]), axis=0, return_inverse=True, return_counts=True)
    by_cue, by_label = np.split(kinds.T, [values.shape[1]])
    targets = [[neutral_cells(_counts(each, has, sizes)).ravel() for has in by_label] for each in by_cue]
    weights = np.ones(len(kinds))
    for _ in range(ROUNDS):
        before = weights
        for each, of_labels in zip(by_cue, targets, strict=True):
            for has, target in zip(by_label, of_labels, strict=True):
                found = _counts(each, has, weights * sizes).ravel().clip(min=1e-12)
                weights = (weights * (target / found)[2 * each + has]).clip(1 / LARGEST_WEIGHT**2, LARGEST_WEIGHT)
        if np.allclose(weights, before, rtol=SETTLED):
            break
    return weights[kind_of]


def link_strength(values: np.ndarray, has: np.ndarray, weights: np.ndarray) -> float:
    """Cramér's V of a cue and a label: 0 if it says nothing, and 1 if it says all."""
    counts = _counts(values, has, weights)
    neutral = neutral_cells(counts)
    return float(np.sqrt(((counts - neutral) ** 2 / neutral.clip(min=1e-12)).sum() / counts.sum()))


def _counts(values: np.ndarray, has: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(values, 2)."""
    return np.bincount(2 * values + has, weights, 2 * values.max() + 2).reshape(-1, 2)


def _is_moved(name: str, cue: Cue, problem: Problem, remedy: str) -> bool:
    if remedy == "scramble" and not cue.can_edit:
        raise PessimixError(
            f'The remedy scramble moves words and matches, so cannot remove the cue "{name}". Choose reweight or '
            f"offset with {argument('remedy')}."
        )
    is_meant = remedy == "auto" and Scramble.is_meant_for(cue, problem) and not keeps_company(cue, problem)
    return remedy == "scramble" or is_meant


def _offsets(problem: Problem, label: str, has: np.ndarray) -> np.ndarray:
    rows = Rows(problem.train.texts, has)
    problem = replace(problem, labels=classes_of(label), train=rows, dev=rows)
    try:
        require_counter_examples(problem)
    except PessimixError as error:  # the other labels can still be repaired
        warn(f'For "{label}": {error}')
    return np.diff(problem.offsets(rows.texts))[:, 0]


def _warn_of_what_is_left(cues: Mapping[str, Cue], texts: Texts, marks: pd.DataFrame, weights: np.ndarray) -> None:
    for name, cue in cues.items():
        if left := list(_links_left(cue.values(texts), marks, weights)):
            warn(
                f'Weights leave much of the link of "{name}" with {listed(left, 10)}, since too few rows go against '
                "it. Collect some, or train with the remedy offset, which needs fewer."
            )


def _links_left(values: np.ndarray, marks: pd.DataFrame, weights: np.ndarray) -> Iterator[str]:
    by_chance = (np.sqrt(len(np.unique(values)) - 1) + CLEAR_Z - 1) / np.sqrt(len(values))
    for label, has in marks.items():
        before, after = (link_strength(values, has.to_numpy(), each) for each in (np.ones(len(values)), weights))
        if after > max(MUCH_LEFT * before, by_chance):
            yield f"{label} (a correlation of {after:.2f}, from {before:.2f})"
