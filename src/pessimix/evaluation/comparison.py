"""What comparing two models found, as dataclasses and as compare.json."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.errors import PessimixError, argument, warn
from pessimix.evaluation.paired import Change
from pessimix.evaluation.paired_set import PairedSet
from pessimix.evaluation.ranking import Auc, TwoClasses, label_moved_towards, overall_auc, two_classes
from pessimix.evaluation.removed_cues import HeldCue, held_cues, label_number
from pessimix.evaluation.slices import Slice, Slicer, judge, subsets_of

FORMAT = "pessimix comparison"


@dataclass(frozen=True)
class ComparedCue:
    name: str
    description: str
    label: str | None  # that it agreed with. None if nothing shows that it was removed
    rows: int


@dataclass(frozen=True, repr=False)
class SetComparison:
    name: str
    rows: int
    changed: int  # answers, with those that went from one wrong label to another
    accuracy: Change
    auc: Auc | None
    threshold_moved_towards: str | None  # a label, if AFTER differs from BEFORE only in answering it more often
    cues: list[ComparedCue]
    slices: list[Slice]  # the whole set comes first
    two_classes: TwoClasses | None

    @property
    def unguarded(self) -> list[str]:
        """The labels whose rows all agree with a cue, so that nothing tells their cost from a collapse."""
        classes = (each for each in self.slices if each.kind == "all" and each.agreeing and not each.reference)
        return [each.label for each in classes if each.label is not None]


@dataclass(repr=False)
class Differences:
    sets: list[SetComparison]
    tolerance: float  # in points

    @property
    def slices(self) -> list[Slice]:
        return [each for compared in self.sets for each in compared.slices]

    @property
    def regressions(self) -> list[Slice]:
        """The slices that are clearly worse, the surest first."""
        return sorted((each for each in self.slices if each.is_regression), key=lambda each: each.q_value)

    @property
    def only_threshold(self) -> bool:
        changed = [compared for compared in self.sets if compared.changed]
        return bool(changed) and all(compared.threshold_moved_towards for compared in changed)

    @property
    def verdict(self) -> str:
        """regression, moved threshold, better, worse (by no more than was expected or tolerated) or no clear change."""
        if self.regressions:
            return "regression"
        if self.only_threshold:
            return "moved threshold"
        found = {each.verdict for each in self.slices}
        return "better" if "better" in found else "worse" if found & {"cost", "slightly worse"} else "no clear change"

    def to_json(self) -> dict[str, Any]:
        """Without the changed rows, which have a file of their own because they quote the data."""
        return {
            "format": FORMAT,
            "format_version": 1,
            "verdict": self.verdict,
            "only_threshold": self.only_threshold,
            "tolerance": self.tolerance,
            "regressions": list(map(asdict, self.regressions)),
            "sets": list(map(asdict, self.sets)),
        }


def compare_sets(
    sets: Sequence[PairedSet],
    cues: Mapping[str, Cue],
    cue_labels: Mapping[str, str] | None,
    positive: str | None,
    tolerance: float,
) -> Differences:
    """`cue_labels` has the label that a cue agreed with, where that is known. With None, no cue counts as removed."""
    held = held_cues(sets, cues, cue_labels)
    matched = {cue.name for some in held for cue in some if len(cue.rows)}
    if unmatched := [name for name in cues if name not in matched]:
        warn(f"no row holds these cues, so nothing is shown for them: {', '.join(unmatched[:10])}.")
    sizes = Counter(each.labels[label] for each in sets for label in each.gold.tolist())
    positives = [_positive_label(each, some, positive, sizes) for each, some in zip(sets, held, strict=True)]
    if positive is not None and all(label is None for label in positives):
        raise PessimixError(
            f'{argument("positive")} takes one label of a table that has two, but found "{positive}". '
            f"The tables' labels are {', '.join(list(sizes)[:10])}."
        )
    compared = [_compare_set(*parts, cues) for parts in zip(sets, held, positives, strict=True)]
    found = Differences(compared, tolerance)
    judge(found.slices, tolerance / 100)
    return found


def _positive_label(paired: PairedSet, held: Sequence[HeldCue], given: str | None, sizes: Counter[str]) -> int | None:
    """For a set of two classes: the one given, else that which most cues' rows agreed with, else the rarer."""
    if len(present := np.unique(paired.gold).tolist()) != 2:
        return None
    if given is not None:
        return number if (number := label_number(paired, given)) in present else None
    cue_rows = {label: sum(len(cue.rows) + 1 for cue in held if cue.label == label) for label in present}
    return max(present[::-1], key=lambda label: (cue_rows[label], -sizes[paired.labels[label]]))


def _compare_set(
    paired: PairedSet, held: Sequence[HeldCue], positive: int | None, cues: Mapping[str, Cue]
) -> SetComparison:
    subsets, slicer, auc = list(subsets_of(paired, held)), Slicer(paired, held), overall_auc(paired)
    slices, pairs = [each for subset in subsets for each in slicer.slices(subset)], len(paired.texts.segments) == 2
    return SetComparison(
        name=paired.name,
        rows=len(paired.gold),
        changed=int((paired.before.chosen != paired.after.chosen).sum()),
        accuracy=slices[0].accuracy,
        auc=auc,
        threshold_moved_towards=label_moved_towards(paired, subsets, auc, positive),
        cues=[
            ComparedCue(
                cue.name,
                cues[cue.name].describe(pairs),
                None if cue.label is None else paired.labels[cue.label],
                len(cue.rows),
            )
            for cue in held
            if cue.word is None
        ],
        slices=slices,
        two_classes=None if positive is None else two_classes(paired, subsets, positive),
    )
