"""An audit as a whole: what it read, what it could test and how much it found. This is summary.json."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from pessimix.config.audit import MiningSettings, ScoringSettings


@dataclass(frozen=True)
class SetSummary:
    name: str
    rows: int
    accuracy: dict[str, float]  # under each rule. With several labels, the mean over them
    router_weights: list[float] | None  # of a model that has experts
    truncated: int
    unanswered: int = 0  # rows on which the model said something that is no label. They count as wrong


def mean_summary(tasks: Sequence[SetSummary]) -> SetSummary:
    return replace(tasks[0], accuracy={rule: fmean(it.accuracy[rule] for it in tasks) for rule in tasks[0].accuracy})


@dataclass(frozen=True)
class LabelSummary:
    """One of several labels, on the in-distribution rows."""

    name: str
    rows: int  # that have it
    recall: float | None
    false_alarms: float | None  # as a share of the other rows


@dataclass(frozen=True)
class CompletenessError:
    median: float
    largest: float
    over_tolerance: int


@dataclass(frozen=True)
class Summary:
    rule: str
    text_columns: list[str]
    tests: list[str]  # what this kind of model allowed: counter-examples, attribution, probes
    iid: SetSummary
    ood: SetSummary | None
    candidates: int
    proved: int
    cleared: int
    inconclusive: int
    untestable: int
    general_retention: float | None  # the share of its link with the label that a typical cue keeps
    examples: int
    examples_without_trigger: int
    completeness_error: CompletenessError | None
    mining: MiningSettings
    scoring: ScoringSettings
    requests: int | None = None  # the most that were allowed, for a model that is paid for by the row
    unprobed: int = 0  # candidates that those did not stretch to
    labels: list[LabelSummary] = field(default_factory=list)  # if a row can have several: the worst first
