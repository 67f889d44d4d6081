"""What a fixed model keeps of its fix: for its card, for `compare`, and for a later fix."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from pessimix.fixing.costs import Cost
from pessimix.fixing.outcomes import Outcome
from pessimix.fixing.problem import Problem


@dataclass(frozen=True)
class Applied:
    remedy: str
    how: Mapping[str, str]  # for each cue
    tried: Mapping[str, float] = field(default_factory=dict)  # each remedy's accuracy on cue-neutral dev
    start: str = "model"  # or encoder, if it was trained again from that


def fix_record(
    problem: Problem,
    applied: Applied,
    costs: Mapping[str, Cost],
    outcomes: Mapping[str, Outcome],
    accuracy: dict[str, list[float]],
) -> dict[str, Any]:
    """`accuracy` has the figures before and after, for dev and then for cue-neutral dev."""
    (before, after), (neutral_before, neutral_after) = accuracy.values()
    summary = [
        f"Fixed by {applied.remedy}. {'Balanced accuracy' if problem.balance_classes else 'Accuracy'} went from "
        f"{before:.1%} to {after:.1%} on dev, and from {neutral_before:.1%} to {neutral_after:.1%} on dev rows where "
        "the cues say nothing of the label."
    ]
    cues = []
    for name, cue in problem.cues.items():
        summary += filter(None, [*outcomes[name].sentences(name), costs[name].caution(name)])
        about = {"description": cue.describe(len(problem.train.texts.segments) == 2), "how": applied.how[name]}
        about_rows = {"train_rows": len(cue.rows(problem.train.texts)), "expected_cost": costs[name].points}
        cues.append(
            {
                "name": name,
                **cue.to_json(),
                **about,
                **about_rows,
                "looks_fair": costs[name].looks_fair,
                **asdict(outcomes[name]),
            }
        )
    return {
        "remedy": applied.remedy,
        "start": applied.start,
        "summary": summary,
        "cues": cues,
        "accuracy": accuracy,
        "tried": dict(applied.tried),
    }
