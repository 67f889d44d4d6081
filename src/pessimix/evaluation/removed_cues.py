"""Which label a removed cue agreed with, and so which rows a fix is expected to lose.

`fix` records that label. For any other cue, it is the one that BEFORE favoured on the cue's rows and that lost the most
probability there. It never comes from which gold label the cue goes with, since a shifted file may reverse that link.

Rows that agree with a cue may fall to the level of rows with the same label and no cue, or of the label's other rows
where fewer than 20 lack it. Clearly below that, by Fisher's exact test, the reliance has turned round.

A row without the cue is excused if BEFORE would lose it too, with its threshold moved as far as AFTER's on such rows.
The move may add at most twice the probability that the cue's rows in that file gave up. So a file with no such rows, or
a model that gives only labels, has only the tolerance.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit

from pessimix.cues.kinds import AnyWord, Cue
from pessimix.data.labels import label_key
from pessimix.evaluation.paired_set import PairedSet

LEAST_DROP = 0.01  # in a label's mean probability on a cue's rows, for the cue to count as removed
LEAST_LEAN = 0.25  # the share of that drop which undoes BEFORE's lean. With less, it is a new reliance
LEAST_WORD_ROWS, LEAST_WORD_DROP = 10, 0.05  # for a word to have another label than its list
# A calibrated model gives other rows exactly the probability that a cue's rows gave up. Networks are overconfident.
SPILL_SLACK = 2
LARGEST_SHIFT = 20.0

NO_ROWS = np.empty(0, int)


@dataclass(frozen=True)
class HeldCue:
    """A cue, or one word of a list, in one set."""

    name: str
    word: str | None
    rows: np.ndarray
    label: int | None  # that it agreed with. None if nothing shows that it was removed


def held_cues(
    sets: Sequence[PairedSet], cues: Mapping[str, Cue], known: Mapping[str, str] | None
) -> list[list[HeldCue]]:
    """For each set. `known` has the label of some cues, as a model names it; the others' are worked out."""
    held: list[list[HeldCue]] = [[] for _ in sets]
    for name, cue in cues.items():
        rows = [cue.rows(each.texts) for each in sets]
        usual = [_usual_probabilities(each, some) for each, some in zip(sets, rows, strict=True)]
        label = None if known is None else known.get(name) or _label_given_up(sets, rows, usual, LEAST_DROP)
        parts: list[tuple[str | None, list[np.ndarray], str | None]] = [(None, rows, label)]
        if isinstance(cue, AnyWord) and len(cue.words) > 1:
            for word in cue.words:
                rows = [AnyWord((word,), cue.segment).rows(each.texts) for each in sets]
                may_differ = known is not None and name not in known and sum(map(len, rows)) >= LEAST_WORD_ROWS
                own = _label_given_up(sets, rows, usual, LEAST_WORD_DROP) if may_differ else None
                parts.append((word, rows, own or label))
        for part, rows, label in parts:
            for found, each, some in zip(held, sets, rows, strict=True):
                found.append(HeldCue(name, part, some, label_number(each, label)))
    return held


def label_number(paired: PairedSet, label: str | None) -> int | None:
    """Of a label as either model or the set names it."""
    names = [*paired.after.label_map.names.items(), *paired.before.label_map.names.items()]
    names += [(name, name) for name in paired.labels]
    found = (name for own, name in names if label is not None and label_key(own) == label_key(label))
    return next(map(paired.labels.index, found), None)


def _usual_probabilities(paired: PairedSet, cue_rows: np.ndarray) -> dict[int, np.ndarray]:
    """BEFORE's mean probabilities on the rows without the cue, for each gold label."""
    return {label: expit(paired.before.odds[rows]).mean(0) for label, rows in paired.by_label(paired.others(cue_rows))}


def _label_given_up(
    sets: Sequence[PairedSet], rows: Sequence[np.ndarray], usual: Sequence[Mapping[int, np.ndarray]], least: float
) -> str | None:
    """The label that loses most probability on the cue's rows, among those that BEFORE favoured on them.

    Gold labels only pair like rows with like. Which of them the cue goes with is never asked, as a set may reverse it.
    """
    drops: dict[str, float] = defaultdict(float)
    leans: dict[str, float] = defaultdict(float)
    for each, some, means in zip(sets, rows, usual, strict=True):
        drop, lean = np.zeros((2, len(each.labels)))
        for gold, alike in each.by_label(some):
            before, after = expit(each.before.odds[alike]), expit(each.after.odds[alike])
            drop += (before - after).sum(0)
            lean += (before - means.get(gold, after)).sum(0)
        # Under the model's own names, which all the sets share.
        for number, own in dict(zip(each.before.label_map.targets, each.before.label_map.names, strict=True)).items():
            drops[own] += drop[number]
            leans[own] += lean[number]
    floor = least * sum(map(len, rows))
    favoured = [label for label, drop in drops.items() if drop > floor and leans[label] >= LEAST_LEAN * drop]
    return max(favoured, key=drops.__getitem__, default=None)


def agreeing_rows(paired: PairedSet, cues: Sequence[HeldCue]) -> np.ndarray:
    """Whether each row holds a cue that agreed with its gold label."""
    agrees = np.zeros(len(paired.gold), bool)
    for cue in cues:
        agrees[cue.rows[paired.gold[cue.rows] == cue.label]] = True
    return agrees


def spilled_rows(paired: PairedSet, cues: Sequence[HeldCue]) -> np.ndarray:
    """Whether each row was answered rightly only because it lacks every cue.

    A model that reads a cue as "toxic" reads its absence as "fine", so once the cue is removed, the other rows move
    towards "toxic". These are the rows that BEFORE would lose if it made that move, and changed in no other way.
    """
    spilled = np.zeros(len(paired.gold), bool)
    plain = paired.others(np.concatenate([NO_ROWS, *(cue.rows for cue in cues)]))
    before, after = paired.before, paired.after
    for label in {cue.label for cue in cues if cue.label is not None}:
        held = np.unique(np.concatenate([cue.rows for cue in cues if cue.label == label]))
        given_up = (expit(before.odds[held, label]) - expit(after.odds[held, label])).sum()
        more = int((after.chosen[plain] == label).sum() - (before.chosen[plain] == label).sum())
        if given_up <= 0 or more <= 0:
            continue
        rows = plain[before.chosen[plain] != label]
        margins = log_expit(before.odds[rows, before.chosen[rows]]) - log_expit(before.odds[rows, label])
        shift = _shift_that_adds(before.odds[plain, label], SPILL_SLACK * given_up)
        spilled[rows[margins < min(shift, np.append(np.sort(margins), np.inf)[more])]] = True
    return spilled & paired.right_before


def _shift_that_adds(odds: np.ndarray, probability: float) -> float:
    """To these rows' log odds, so that their probabilities rise by that much in all."""
    wanted = expit(odds).sum() + probability

    def excess(shift: float) -> float:
        return float(expit(odds + shift).sum() - wanted)

    return float(brentq(excess, 0, LARGEST_SHIFT)) if excess(LARGEST_SHIFT) > 0 else LARGEST_SHIFT
