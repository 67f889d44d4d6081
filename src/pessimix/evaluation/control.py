"""The shift control: the same scores with a moved threshold, and no other change.

On each set it takes the best of several shifts, so it is a yardstick that is hard to beat, and never a model.

The shifts are set on dev. Under one, each class is answered as often as by the model under test. The others give up as
much accuracy as it does, by raising or lowering one class: each of the three whose share moved most, and the card's
`favoured_label`.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from pessimix.evaluation.gold_set import GoldSet, LogProbs

LABELS_TRIED = 3  # those whose share of the answers moved most
ROUNDS = 10
EXPLAINED_SHARE = 0.75  # of a gain. If the control has that much of it, the gain is a moved threshold


def shift_control(
    base: Sequence[LogProbs], other: Sequence[LogProbs], sets: Mapping[str, GoldSet], favoured: int | None = None
) -> list[LogProbs]:
    """Each seed's `base` scores, shifted on dev to answer each label as often as `other`, or to cost as much."""
    dev, pairs = sets["dev"], [(own["dev"], theirs["dev"]) for own, theirs in zip(base, other, strict=True)]
    moved = np.abs(sum(_counts(theirs) - _counts(own) for own, theirs in pairs))
    labels = dict.fromkeys([*np.argsort(-moved, kind="stable")[:LABELS_TRIED].tolist(), favoured or 0])
    tried = [[shift_for_counts(own, _counts(theirs)) for own, theirs in pairs]]
    tried += [
        [shift_for_accuracy(own, dev.gold, label, dev.right(theirs).mean(), sign) for own, theirs in pairs]
        for label in labels
        for sign in (-1, 1)
    ]

    def best(name: str) -> list[np.ndarray]:
        each_way = ([own[name] + shift for own, shift in zip(base, shifts, strict=True)] for shifts in tried)
        return max(each_way, key=lambda by_seed: sum(map(sets[name].balanced_accuracy, by_seed)))

    by_set = {name: best(name) for name in base[0]}
    return [{name: by_seed[place] for name, by_seed in by_set.items()} for place in range(len(base))]


def is_moved_threshold(gain: float, gain_of_control: float) -> bool:
    return gain > 0 and gain_of_control >= EXPLAINED_SHARE * gain


def shift_for_accuracy(log_scores: np.ndarray, gold: np.ndarray, label: int, accuracy: float, sign: int) -> np.ndarray:
    """The smallest shift of one label, down or up, that brings accuracy down to this or else flips all it can."""
    predicted, shift = log_scores.argmax(-1), np.zeros(log_scores.shape[1])
    allowed, right = round(accuracy * len(gold)), int((predicted == gold).sum())
    rows = (predicted == label) == (sign < 0)
    if right <= allowed or not rows.any():
        return shift
    others = _without(log_scores[rows], label)
    # A row flips once the shift passes its margin. Equal margins flip together.
    margins, place = np.unique(np.abs(log_scores[rows, label] - others.max(-1)), return_inverse=True)
    change = sign * ((gold[rows] == label).astype(int) - (others.argmax(-1) == gold[rows]))
    reached = np.flatnonzero(right + np.bincount(place, change).cumsum() <= allowed)
    last = reached[0] if len(reached) else len(margins) - 1
    shift[label] = sign * (margins[last] + np.append(margins, margins[-1] + 2)[last + 1]) / 2
    return shift


def shift_for_counts(log_scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The shift of each label under which it is the answer on about that many rows."""
    shift, answers = np.zeros(len(counts)), log_scores.argmax(-1)
    every = np.arange(len(answers))
    for _ in range(ROUNDS):
        for label in np.flatnonzero(np.bincount(answers, minlength=len(counts)) != counts).tolist():
            own = answers == label
            answers[own] = _without(log_scores[own] + shift, label).argmax(-1)
            needed = log_scores[every, answers] + shift[answers] - log_scores[:, label]
            edges = np.concatenate([[needed.min() - 2], np.sort(needed), [needed.max() + 2]])
            shift[label] = edges[counts[label] : counts[label] + 2].mean()
            answers[needed < shift[label]] = label
    return shift


def _counts(log_scores: np.ndarray) -> np.ndarray:
    return np.bincount(log_scores.argmax(-1), minlength=log_scores.shape[1])


def _without(log_scores: np.ndarray, label: int) -> np.ndarray:
    return np.where(np.arange(log_scores.shape[1]) == label, -np.inf, log_scores)
