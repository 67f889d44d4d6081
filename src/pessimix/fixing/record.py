"""What a fixed model keeps of its fix: for its card, for `compare`, and for a later fix."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from pessimix.fixing.check import Check
from pessimix.fixing.costs import Cost
from pessimix.fixing.evidence import Evidence
from pessimix.fixing.remedies import subtract
from pessimix.fixing.repair import Repair
from pessimix.predictors.opening import FIX_FORMAT_VERSION


class How(NamedTuple):
    remedy: str
    how: str  # for the model card
    strength: float = 1.0


@dataclass(frozen=True)
class Applied:
    remedy: str
    how: Mapping[str, How]  # for each cue
    start: str = "model"  # or encoder, if it was trained again from that

    @classmethod
    def of(cls, repair: Repair, start: str = "model") -> "Applied":
        how = {name: How(each.name, each.how, each.strength) for each in repair.remedies for name in each.cues}
        return cls(repair.name, how, start)


def fix_record(applied: Applied, costs: Mapping[str, Cost], checked: Check) -> dict[str, Any]:
    problem, ((before, after), (neutral_before, neutral_after)) = checked.problem, checked.accuracy.values()
    way = applied.remedy + f" at strength {problem.strength:g}" * (problem.strength != 1)
    opening = [
        f"The fix by {way} failed." if checked.failures else f"Fixed by {way}.",
        *checked.collapses,
        f"{'Balanced accuracy' if problem.balance_classes else 'Accuracy'} went from {before:.1%} to {after:.1%} on "
        f"dev, and from {neutral_before:.1%} to {neutral_after:.1%} on dev rows where the cues say nothing of the "
        "label.",
    ]
    summary, cues = [" ".join(opening)], []
    control = None if applied.remedy == subtract.NAME or checked.collapses else checked.control
    summary += [" ".join(control.sentences())] if control else []
    for name, cue in problem.cues.items():
        outcome, cost = checked.outcomes[name], costs[name]
        summary += filter(None, [*checked.about(name), cost.caution(name)])
        cues.append({
            "name": name, **cue.to_json(), "description": cue.describe(len(problem.train.texts.segments) == 2),
            **applied.how[name]._asdict(), "train_rows": len(cue.rows(problem.train.texts)),
            "expected_cost": cost.points, "looks_fair": cost.looks_fair,
            "label": problem.labels[outcome.label], "status": outcome.status,
            "before": _figures(outcome.before), "after": _figures(outcome.after), "moved_to": outcome.moved_to,
            "remaining_words": outcome.remaining_words, "reversed_words": outcome.reversed_words,
        })  # fmt: skip
    return {
        "format_version": FIX_FORMAT_VERSION,
        "remedy": applied.remedy,
        "strength": problem.strength,
        "start": applied.start,
        "summary": summary,
        "failures": checked.failures,
        "cues": cues,
        "accuracy": checked.accuracy,
        "control": asdict(control) if control else None,
    }


def _figures(evidence: Evidence) -> dict[str, list[float] | None]:
    """The false alarms with the cue and without, and what adding it does, with its interval."""
    real, added = evidence.false_alarms, evidence.added
    figures = {"false_alarms": real.rates if real else None, "added": added[:3] if added else None}
    return {name: [round(each, 4) for each in values] if values else None for name, values in figures.items()}
