"""The first screen: what to ship, what that gains and costs, the worst shortcuts, and their fix."""

from collections.abc import Iterator

from pessimix.evaluation.diagnostics import LEAST_USEFUL_CHANGE
from pessimix.report.blocks import Block, Table, Text, with_interval
from pessimix.report.control import control_warning
from pessimix.report.fixed import about_the_fix
from pessimix.report.pages import points
from pessimix.report.results import TaskResults
from pessimix.shortcuts.wording import headline


def answer(task: TaskResults) -> Iterator[Block]:
    is_mos = task.exported_method == "mos"
    rule = task.evaluation["recommended_rule"] if is_mos else task.exported_rule
    yield Text("lead", f"Ship {task.exported} with the rule {rule}.")
    yield from _about_mos(task, rule) if is_mos else _about_another_method(task)
    if not task.ood.sets:
        yield Text(
            "warning",
            "This task has no OOD set, so robustness was not measured and no pattern can be called a shortcut. "
            "Add one under `ood` in the task's card.",
        )
    for audit_rule in {audit.summary.rule for audit in task.audits.values()} - {rule}:
        yield Text("caption", f"The patterns below are those of the same model under {audit_rule}.")
    for audit in task.audits.values():
        first, *worst = headline(audit)
        yield Text("paragraph", first)
        yield from (Text("item", sentence) for sentence in worst)
    yield from about_the_fix(task)


def _about_another_method(task: TaskResults) -> Iterator[Block]:
    title = task.runs[task.exported_method][0]["title"]
    yield Text("caption", f"export.method names the model ({title}), and export.rule its rule.")
    rules = task.evaluation["models"][task.exported_method]["rules"]
    rule = task.exported_rule if task.exported_rule in rules else "mixture"  # with one expert, argmin is mixture
    yield from _against_erm(task, task.exported_method, title, rule)


def _about_mos(task: TaskResults, rule: str) -> Iterator[Block]:
    chosen = task.chosen
    budget = f"{task.budget:g} point{'s' * (task.budget != 1)}"
    reason = f"as the most pessimistic one that costs at most {budget} of dev accuracy on every seed"
    if rule == "budgeted":
        reason = f"because it is set to cost at most {budget} of dev accuracy"
    elif rule == "mixture":
        reason = f"because each other one either changes almost nothing or costs over {budget} of dev accuracy"
    how = f" Pass --rule {rule}, or set export.rule." * (rule != task.exported_rule)
    model = f"MoS, K = {chosen['experts']}, α = {chosen['alpha']:g}"
    yield Text("caption", f"Chosen with no OOD data: the model ({model}) by dev loss, and the rule {reason}.{how}")
    yield from _against_erm(task, "mos", "MoS", rule)
    yield from control_warning(task, "mos", rule)
    if (changed := task.mos["diagnostics"]["changed_by_argmin"]["mean"]) < LEAST_USEFUL_CHANGE:
        yield Text(
            "warning",
            f"The experts hardly differ: argmin changes {changed:.1%} of the dev answers, so mixture, uniform and "
            "argmin are one rule in all but name. Train for more epochs, or raise training.head_learning_rate.",
        )


def _against_erm(task: TaskResults, model: str, title: str, rule: str) -> Iterator[Block]:
    result = task.evaluation["models"][model]
    erm, ours = task.evaluation["models"]["erm"]["rules"]["mixture"], result["rules"][rule]
    gains = {name: gain["balanced_accuracy"] for name, gain in result["gain_over_erm"][rule].items()}
    yield Table(
        ["Mean balanced accuracy", "ERM", f"{title}, {rule}", "Gain (95% interval)"],
        [
            [
                set_title,
                *(points(side[name]["balanced_accuracy"]["mean"]) for side in (erm, ours)),
                with_interval(gains[name]),
            ]
            for name, set_title in task.scored_sets.items()
        ],
    )
    if (
        task.ood.sets
        and (model, rule) != ("erm", "mixture")
        and not any(gains[name]["low"] > 0 for name in task.ood.sets)
    ):
        yield Text("warning", "On no OOD set is it clearly better than a plain classifier (ERM).")
    if worse := [info.title for name, info in task.ood.sets.items() if gains[name]["high"] < 0]:
        yield Text("warning", f"On {', '.join(worse)} it is clearly worse than ERM.")
