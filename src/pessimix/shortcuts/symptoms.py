"""Folding what is only a symptom of a source, a style or a header under that cause."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pessimix.cues.words import words
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.findings import VERDICTS, Finding
from pessimix.shortcuts.statistics import Z

SAME_ROWS = 0.9
ROWS_READ = 200  # of those that hold a cause, for the words that it matches
FEWEST_PAIRS = 3  # of rows that differ in one thing and not the other, to tell the two apart


def fold_symptoms(findings: Sequence[Finding], sets: list[AnsweredSet]) -> None:
    """A symptom keeps its verdict, and goes only under a cause whose verdict is as bad.

    Causes are the named cues and the scan's suspects. A word is one only of a style that it accounts for.
    """
    flagged = [_Sorted(it, sets[0]) for it in findings if it.relied_on and not it.by_words_alone]
    # A named cue or a column comes before what it gives rise to. Of the others, the cause has more at stake.
    flagged.sort(key=lambda it: (not it.finding.name, not it.finding.cue.needed_column, -it.finding.harm))
    # One text of a pair, read by a model of the labels, is made of the telling words. So it is never their cause.
    for part in [it for it in flagged if it.finding.kind == "part"]:
        flagged.remove(part)
        part.fold_under(part.made_of([it for it in flagged if it.finding.cue.can_edit], sets))
    wholes = [it for it in flagged if it.finding.is_whole]
    for each in flagged:
        if not each.finding.is_whole:
            each.fold_under([whole for whole in wholes if whole.has_words_of(each)])
    kept: list[_Sorted] = []
    for each in flagged:
        found = each.finding
        if not found.name and not found.symptom_of and not found.cue.needed_column:
            is_style = found.is_whole and not found.cue.can_edit
            each.fold_under([it for it in kept if (it.finding.is_whole or is_style) and it.accounts_for(each)])
        kept += [each] * (not found.symptom_of)
    standing = {it.finding.title for it in kept}
    causes = {it.title: it.symptom_of for it in findings if it.symptom_of and it.title not in standing}
    for finding in findings:  # the symptoms of what was itself folded
        finding.symptom_of = causes.get(finding.symptom_of or "", finding.symptom_of)


class _Sorted:
    """A finding, and how it sorts the rows."""

    def __init__(self, finding: Finding, iid: AnsweredSet) -> None:
        self.finding, self.iid = finding, iid
        self.rank = VERDICTS.index(finding.verdict)
        self.label = list(iid.label_map.model_labels).index(finding.answer)

    @cached_property
    def values(self) -> np.ndarray:
        return self.finding.cue.values(self.iid.texts)

    @cached_property
    def rows(self) -> np.ndarray:
        return self.finding.held_in(self.iid.texts)

    @cached_property
    def matched(self) -> set[str]:
        cue, rows = (
            self.finding.cue,
            self.iid.texts.take(self.rows[:ROWS_READ] if self.finding.cue.can_edit else ()).rows,
        )
        pieces = (text[slice(*span)] for row in rows for n, text in enumerate(row) for span in cue.spans(text, n))
        return {*cue.vocabulary, *words(" ".join(pieces))}

    def fold_under(self, causes: Sequence["_Sorted"]) -> None:
        self.finding.symptom_of = next((it.finding.title for it in causes if it.rank <= self.rank), None)

    def made_of(self, others: Sequence["_Sorted"], sets: list[AnsweredSet]) -> list["_Sorted"]:
        """Those with as bad a verdict, if between them they hold most of the rows on which it misleads the model."""
        bad, misled, covered = [it for it in others if it.rank <= self.rank and it.label == self.label], 0, 0
        for each in sets:
            counter = each.counter_examples(self.finding.held_in(each.texts), self.label)
            wrong = counter[each.answers[counter] == self.label]
            held = [it.finding.held_in(each.texts) for it in bad]
            misled, covered = misled + len(wrong), covered + np.isin(wrong, np.concatenate([[], *held])).sum()
        return bad if 2 * covered > misled else []

    def has_words_of(self, other: "_Sorted") -> bool:
        """Whether to take this out of the rows would take the other out too."""
        shared = self.matched & other.finding.cue.vocabulary
        return bool(shared and np.count_nonzero(self.values[other.rows]) >= SAME_ROWS * len(other.rows) > 0)

    def accounts_for(self, other: "_Sorted") -> bool:
        """Whether the other marks the values on which the model gives its label, better than that label itself."""
        iid, values, count = self.iid, self.values, self.values.max() + 1
        cells, given = 2 * values + (iid.gold == iid.class_of[other.label]), iid.answers == other.label
        # (holders of the other and all rows, values, without its label and with it)
        table = np.array([np.bincount(some, minlength=2 * count) for some in (cells[other.rows], cells)]).reshape(
            2, -1, 2
        )
        side = np.bincount(values, given, count) > given.mean() * table[1].sum(1)
        by_side = np.stack([table[:, ~side].sum(1), table[:, side].sum(1)], axis=-1)
        of_side, of_label = _difference(by_side), _difference(table)
        if not (of_side and of_label):  # the values are all but the label itself, so only the same rows are a symptom
            return bool(table[0, side].sum() >= SAME_ROWS * max(len(other.rows), table[1, side].sum(), 1))
        return of_side[0] > max(Z * of_side[1], of_label[0])


def _difference(table: np.ndarray) -> tuple[float, float] | None:
    """Mantel and Haenszel's difference of two shares, and its standard error. `table` is (hits and rows, strata, 2)."""
    hits, rows = table[:, (table[1] > 0).all(1)]
    weights, shares = rows.prod(1) / rows.sum(1), hits.sum(1) / rows.sum(1)
    if (total := weights.sum()) < FEWEST_PAIRS:
        return None
    return weights @ np.diff(hits / rows)[:, 0] / total, np.sqrt(weights @ (shares * (1 - shares))) / total
