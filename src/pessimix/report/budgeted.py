"""The report's section on the budgeted rule: what it spent, and what that bought on each pattern."""

from collections.abc import Iterator

from pessimix.report.blocks import Block, Folded, Table, Text, with_spread
from pessimix.report.compare_wording import signed
from pessimix.report.pages import points
from pessimix.report.results import TaskResults
from pessimix.shortcuts.findings import Findings, Presence


def budgeted(task: TaskResults, patterns: int) -> Iterator[Block]:
    if "budgeted" not in task.mos["rules"]:
        return
    yield Text("heading", "What the budget bought")
    yield Text(
        "caption",
        "The budgeted rule takes from mixture a share (the strength) of what a model of words, overlap and length "
        f"predicts. Dev alone set the strength, for a budget of {task.budget:g}.",
    )
    yield _beside_the_control(task)
    yield Folded("Each seed's strength, and its change in accuracy", [_by_seed(task)])
    if tables := [table for audit in task.audits.values() if (table := counter_example_table(audit, patterns)).rows]:
        yield Text(
            "caption",
            "Below is the chosen model's accuracy, under mixture → budgeted, on the rows that have a pattern's trigger "
            "and another label. Their number is in brackets. Gains here are paid for on rows where a pattern is right.",
        )
        yield from tables


def _beside_the_control(task: TaskResults) -> Table:
    shown = [each for each in task.with_controls() if each.model in ("erm", "mos") or each.rule == "budgeted"]
    return Table(
        ["Balanced accuracy", *task.scored_sets.values()],
        [
            [each.title, *(with_spread(each.sets[name]["balanced_accuracy"]) for name in task.scored_sets)]
            for each in shown
        ],
    )


def _by_seed(task: TaskResults) -> Table:
    sets, rules = {"dev": "Dev", **task.scored_sets}, task.mos["rules"]

    def change(name: str, place: int) -> str:
        before, after = (rules[rule][name]["accuracy"]["seeds"][place] for rule in ("mixture", "budgeted"))
        return signed(after - before)

    return Table(
        ["Seed", "Strength", *sets.values()],
        [
            [str(seed), f"{found['strength']:.2f}", *(change(name, place) for name in sets)]
            for place, (seed, found) in enumerate(zip(task.evaluation["seeds"], task.mos["calibration"], strict=True))
        ],
        text_columns=0,
    )


def counter_example_table(audit: Findings, limit: int) -> Table:
    titles = ["In distribution", *([audit.summary.ood.name] if audit.summary.ood else [])]

    def cell(side: Presence) -> str:
        accuracy, rows = side.counter_example_accuracy, side.counter_examples
        return f"{points(accuracy['mixture'])} → {points(accuracy['budgeted'])} ({rows:,})" if rows else "–"

    findings = audit.with_verdict("shortcut") + audit.with_verdict("relied on")
    return Table(
        ["Counter-examples of", *titles],
        [
            [f"{finding.description} → {finding.label}", *(cell(side) for side in (finding.iid, finding.ood) if side)]
            for finding in findings[:limit]
        ],
    )
