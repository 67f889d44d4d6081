"""What comparing two models found, as dataclasses and as compare.json."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pessimix.cues.kinds import Cue
from pessimix.evaluation.moved_threshold import label_moved_towards, real_gain
from pessimix.evaluation.paired import SIGNIFICANCE, Change
from pessimix.evaluation.paired_set import PairedSet
from pessimix.evaluation.ranking import Auc, TwoClasses, overall_auc, two_classes
from pessimix.evaluation.regressions import CLEAR_LEAD, judge
from pessimix.evaluation.ruin import ruins
from pessimix.evaluation.slices import Slice, Slicer
from pessimix.evaluation.strength import TradeOff, trade_offs
from pessimix.evaluation.subsets import Division, divide

FORMAT = "pessimix comparison"
NEGATIVE = re.compile(r"(?i:0|false|no|none|not|non)([\W_].*)?|no[nt]?[A-Z].*")  # such as non-hateful


@dataclass(frozen=True)
class ComparedCue:
    name: str
    description: str
    label: str | None  # that it pulled BEFORE towards, if any
    rows: int


@dataclass(frozen=True)
class Unanswered:
    """How many rows get no label."""

    before: int = 0
    after: int = 0
    either: int = 0


@dataclass(frozen=True, repr=False)
class SetComparison:
    name: str
    rows: int
    changed: int  # answers, with those that went from one wrong label to another
    accuracy: Change
    real_gain: float  # in accuracy, if it is clear and a moved threshold would not give it. Otherwise 0
    auc: Auc | None  # None unless both models give scores
    threshold_moved_towards: str | None  # a label, if AFTER differs from BEFORE only in answering it more often
    cues: list[ComparedCue]
    slices: list[Slice]  # the whole set comes first
    two_classes: TwoClasses | None
    trade_offs: list[TradeOff]  # for two classes, where a cue was removed
    task: str | None = None  # where rows have several labels, the one that it is about
    unanswered: Unanswered = Unanswered()

    @property
    def place(self) -> tuple[str | None, str]:
        return self.task, self.name


@dataclass(repr=False)
class Differences:
    sets: list[SetComparison]
    tolerance: float  # in points

    @property
    def slices(self) -> list[Slice]:
        return [each for compared in self.sets for each in compared.slices]

    @property
    def regressions(self) -> list[Slice]:
        """The slices that are clearly worse, the largest loss first. A ruin comes before any other."""
        found = (each for each in self.slices if each.is_regression)
        return sorted(found, key=lambda each: (each.reason != "ruined", each.shown.change, -each.accuracy.rows))

    @property
    def losses(self) -> list[Slice]:
        """The slices whose loss fails no gate, the largest first."""
        found = (each for each in self.slices if each.verdict in ("cost", "slightly worse", "partly worse"))
        return sorted(found, key=lambda each: (each.accuracy.change, -each.accuracy.rows))

    @property
    def tasks(self) -> list[str]:
        """Where rows have several labels, those labels, the worst first."""
        return list(dict.fromkeys(each.task for each in self.sets if each.task))

    @property
    def fewest_rows(self) -> int:
        """A slice with fewer could lose every row, and the loss would still not be clear."""
        tests = sum(2 if each.answered else 1 for each in self.slices)
        return math.ceil(math.log2(tests / SIGNIFICANCE))

    def small_groups(self, compared: SetComparison) -> dict[str, tuple[int, int]]:
        """For each column that has any, how many of its groups are too small to test, and how many it has."""
        sizes: dict[str, dict[str | None, int]] = {}
        for each in (each for each in compared.slices if each.kind == "group"):
            sizes.setdefault(str(each.name), {}).setdefault(each.value, each.accuracy.rows)
        fewest = self.fewest_rows
        counts = {name: (sum(rows < fewest for rows in found.values()), len(found)) for name, found in sizes.items()}
        return {name: count for name, count in counts.items() if count[0]}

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
    removed: Mapping[str, str] | None,
    positive: str | None,
    tolerance: float,
) -> Differences:
    """`removed` has the label that a cue pulled towards, where that is known. With None, no cue counts as removed."""
    divisions = divide({each.name: (each.texts, each.groups) for each in sets}, cues)
    return compare_divided(sets, divisions, removed, positive, tolerance)


def compare_divided(
    sets: Sequence[PairedSet],
    divisions: Mapping[str, Division],
    removed: Mapping[str, str] | None,
    positive: str | None,
    tolerance: float,
    strength: float = 1.0,
) -> Differences:
    """Where rows have several labels, `sets` has each file once for each. The worst label then comes first."""
    tasks = {task: [each for each in sets if each.task == task] for task in dict.fromkeys(each.task for each in sets)}
    found = Differences([], tolerance)
    for its_sets in tasks.values():
        found.sets += _measured(its_sets, divisions, removed, positive, strength, SIGNIFICANCE / len(tasks))
    paid = {each.task for each in found.sets if each.real_gain}
    judge(found.slices, {(each.task, each.name): ruins(each, len(tasks)) for each in sets}, paid, tolerance / 100)
    others = sorted((each for each in found.slices if each.kind == "all"), key=lambda each: each.accuracy.interval[1])
    order = list(dict.fromkeys(each.task for each in [*found.regressions, *found.losses, *others]))
    found.sets.sort(key=lambda each: order.index(each.task))
    return found


def _measured(
    sets: Sequence[PairedSet],
    divisions: Mapping[str, Division],
    removed: Mapping[str, str] | None,
    positive: str | None,
    strength: float,
    level: float,
) -> Iterator[SetComparison]:
    """One task's sets, whose slices have no verdicts yet."""
    sizes = Counter(each.labels[label] for each in sets for label in each.gold.tolist())
    gains = [real_gain(each, SIGNIFICANCE / 2 / len(sets)) for each in sets]
    for paired, gain in zip(sets, gains, strict=True):
        subsets, cues = divisions[paired.name].subsets, _described_cues(paired, divisions[paired.name], removed or {})
        label = paired.label_number(paired.task) if paired.task else _positive_label(paired, cues, positive, sizes)
        of_cues = [subset for subset in subsets if subset.is_of_a_cue and removed is not None]
        slicer, auc = Slicer(paired, of_cues, max(gains), label), overall_auc(paired)
        slices = [each for subset in subsets for each in slicer.slices(subset)]
        holds_a_cue = np.zeros(len(paired.gold), bool)
        for subset in (subset for subset in of_cues if subset.kind == "cue"):
            holds_a_cue[subset.rows] = True
        yield SetComparison(
            name=paired.name,
            rows=len(paired.gold),
            changed=int((paired.before.chosen != paired.after.chosen).sum()),
            accuracy=slices[0].accuracy,
            real_gain=gain,
            auc=auc,
            threshold_moved_towards=label_moved_towards(paired, subsets, auc, label, level),
            cues=cues,
            slices=slices,
            two_classes=None if label is None else two_classes(paired, subsets, label),
            trade_offs=trade_offs(paired, label, holds_a_cue, strength) if of_cues and label is not None else [],
            task=paired.task,
            unanswered=Unanswered(
                len(paired.before.replies), len(paired.after.replies), int((~paired.both_answer).sum())
            ),
        )


def _described_cues(paired: PairedSet, division: Division, known: Mapping[str, str]) -> list[ComparedCue]:
    held, described = {each.name: each.rows for each in division.subsets if each.kind == "cue"}, []
    for name, cue in division.cues.items():
        rows = held.get(name, paired.rows[:0])
        is_known = name in known and not cue.many_valued
        label = paired.label_number(known[name]) if is_known else _leaned_towards(paired, rows)
        description = cue.describe(len(paired.texts.segments) == 2)
        described.append(ComparedCue(name, description, None if label is None else paired.labels[label], len(rows)))
    return described


def _leaned_towards(paired: PairedSet, cue_rows: np.ndarray) -> int | None:
    """The label that BEFORE gives more often with the cue than without it, among rows of the same gold label.

    Which gold label the cue goes with is never asked, as a shifted set may reverse that.
    """

    def shares(rows: np.ndarray) -> np.ndarray:
        return paired.before.counts(rows) / len(rows)

    others = dict(paired.by_label(paired.others(cue_rows)))
    cells = [(rows, others[label]) for label, rows in paired.by_label(cue_rows) if label in others]
    if not cells:
        return None
    leans = [shares(rows) - shares(rest) for rows, rest in cells]
    lean = np.average(leans, axis=0, weights=[min(map(len, cell)) for cell in cells])
    return int(lean.argmax()) if lean.max() >= CLEAR_LEAD else None


def _positive_label(
    paired: PairedSet, cues: Sequence[ComparedCue], given: str | None, sizes: Counter[str]
) -> int | None:
    """Of two classes: the one given, else by their names, else that which the cues pulled towards, else the rarer."""
    if len(present := np.unique(paired.gold).tolist()) != 2:
        return None
    if given is not None:
        return number if (number := paired.label_number(given)) in present else None
    names = paired.labels
    cue_rows = {label: sum(cue.rows + 1 for cue in cues if cue.label == names[label]) for label in present}
    return max(present[::-1], key=lambda it: (not NEGATIVE.fullmatch(names[it]), cue_rows[it], -sizes[names[it]]))
