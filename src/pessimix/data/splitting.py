"""Seeded, stratified splits and samples. Rows keep their order and their index.

Rows that share a text stay on one side, and for pairs that covers either text in either place. Where shared texts link
most pairs, rows are kept apart by their first text, or else their second, or else the whole pair, with a warning.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pessimix.data.dataset import text_keys
from pessimix.errors import PessimixError, warn


def hold_out(table: pd.DataFrame, fraction: float, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return (rest, held): about `fraction` of each class is held, and shares no text with the rest."""
    rest, held, notes = split_rows(table, fraction, seed)
    if held.empty:
        raise PessimixError(
            "No dev set can be held out, as no class has two different texts. Add rows, or give a dev set."
        )
    for note in notes:
        warn(note)
    return rest, held


def split_rows(table: pd.DataFrame, fraction: float, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """`hold_out`, but it returns its warnings, and may hold nothing."""
    if not 0 < fraction < 1:
        raise PessimixError(f"The fraction to hold out must lie between 0 and 1, but is {fraction}.")
    labels = table["label"].tolist()
    splittable = {label for label, count in Counter(labels).items() if count * fraction >= 2}
    notes = []
    for groups, shared in _groupings(table):  # noqa: B007 (the last one tried stands)
        chosen = _choose_groups(groups, labels, fraction, seed)
        # In a web of shared texts only the few loose rows can be held, and they are no fair sample.
        if fraction * len(table) / 2 <= chosen.sum() and splittable <= set(table["label"][chosen]):
            break
    if shared:
        notes.append(f"Shared texts link most pairs, so held-out rows may share {shared} with the rest.")
    if whole := sorted(set(labels) - set(table["label"][chosen])):
        notes.append(f"These classes are too small to split, so none of their rows is held out: {', '.join(whole)}.")
    return table[~chosen], table[chosen], notes


def _groupings(table: pd.DataFrame) -> Iterator[tuple[np.ndarray, str]]:
    """Ways to group rows that must stay together, strictest first, each with what it lets the parts share."""
    keys = text_keys(table)
    codes, texts = pd.factorize(pd.Series([key for segment in keys for key in segment], dtype=object))
    if len(keys) == 1:
        yield codes, ""
        return
    first, second = codes.reshape(2, -1)
    links = coo_array((np.ones(len(first)), (first, second)), shape=(len(texts), len(texts)))
    yield connected_components(links, directed=False)[1][first], ""
    yield first, "their second text"
    yield second, "their first text"
    yield first * len(texts) + second, "one text of a pair"


def _choose_groups(groups: np.ndarray, labels: list[str], fraction: float, seed: int) -> np.ndarray:
    """Mark whole groups, in a seeded order, until each class has its share. Every class keeps a row back."""
    members: dict[int, Counter[str]] = defaultdict(Counter)
    for group, label in zip(groups.tolist(), labels, strict=True):
        members[group][label] += 1
    order = np.random.default_rng(seed).permutation(list(members)).tolist()
    totals = Counter(labels)
    shares = {label: min(total - 1, max(1, round(total * fraction))) for label, total in totals.items()}
    held: Counter[str] = Counter()
    chosen = set()
    for group in order:
        if all(held[label] + count <= shares[label] for label, count in members[group].items()):
            chosen.add(group)
            held.update(members[group])
    # A class whose every group is larger than its share gives up the smallest, if that is at most half of it.
    for group in sorted(set(order) - chosen, key=lambda group: (members[group].total(), group)):
        counts = members[group]
        if any(not held[label] for label in counts) and all(
            2 * (held[label] + count) <= totals[label] for label, count in counts.items()
        ):
            chosen.add(group)
            held.update(counts)
    return np.isin(groups, list(chosen))


def sample_rows(table: pd.DataFrame, max_rows: int | None, seed: int) -> pd.DataFrame:
    """At most `max_rows` rows, with the classes in proportion and none lost."""
    if max_rows is None or len(table) <= max_rows:
        return table
    classes = table["label"].nunique()
    if max_rows < classes:
        raise PessimixError(f"{max_rows} rows cannot hold all {classes} classes. Allow at least {classes} rows.")
    order = np.random.default_rng(seed).permutation(len(table))
    shuffled = table["label"].iloc[order].reset_index(drop=True)
    rank = shuffled.groupby(shuffled).cumcount().to_numpy()
    size = shuffled.map(shuffled.value_counts()).to_numpy()
    # Spread each class evenly over (0, 1) with its first row at the front; any prefix is then stratified.
    place = np.where(rank == 0, 0, (rank + 0.5) / size)
    return table.iloc[np.sort(order[np.argsort(place, kind="stable")[:max_rows]])]
