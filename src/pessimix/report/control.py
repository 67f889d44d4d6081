"""The warning that a gain is no more than a moved threshold would give."""

from collections.abc import Iterator

from pessimix.report.blocks import Text
from pessimix.report.results import TaskResults


def control_warning(task: TaskResults, model: str, rule: str) -> Iterator[Text]:
    """It names the OOD sets on which this model and rule are not above their shift control."""
    result = task.evaluation["models"][model]
    if not (control := result["controls"].get(rule)):
        return
    matched = [
        info.title
        for name, info in task.ood.sets.items()
        if control[name]["balanced_accuracy"]["mean"] >= result["rules"][rule][name]["balanced_accuracy"]["mean"]
    ]
    if matched:
        yield Text(
            "warning",
            f"On {', '.join(matched)}, just answering {task.favoured_label} less often (the shift control) does at "
            "least as well for the same cost.",
        )
