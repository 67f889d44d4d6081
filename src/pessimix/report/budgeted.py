"""The report's section on the budgeted rule: what it spent, and what that bought on each pattern."""

from collections.abc import Iterator

from pessimix.report.blocks import Block, Table, Text, signed
from pessimix.report.pages import points
from pessimix.report.results import TaskResults
from pessimix.shortcuts.findings import Audit, Finding


def budgeted(task: TaskResults, patterns: int) -> Iterator[Block]:
    if "budgeted" not in task.mos["rules"]:
        return
    yield Text("heading", "What the budget bought")
    yield _by_seed(task)
    yield Text(
        "caption",
        "Change in accuracy from mixture to budgeted, which subtracts a share (the strength) of what a model of words, "
        f"overlap and length predicts. Dev set the strength, for a budget of {task.budget:g}; no other set had a say.",
    )
    tables = [table for audit in task.audits.values() if (table := _by_pattern(audit, patterns)).rows]
    yield from tables
    if tables:
        yield Text(
            "caption",
            "Accuracy on each relied-on pattern's counter-examples (their number is in brackets), under mixture → "
            "budgeted, for the chosen model. The rule pays for a gain here on rows where the pattern is right.",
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


def _by_pattern(audit: Audit, limit: int) -> Table:
    sides = {"iid": "In distribution"}
    if audit.summary["ood"]:
        sides["ood"] = audit.summary["ood"]["name"]

    def cell(finding: Finding, side: str) -> str:
        accuracy, rows = finding[side]["counter_example_accuracy"], finding[side]["counter_examples"]
        return f"{points(accuracy['mixture'])} → {points(accuracy['budgeted'])} ({rows:,})" if rows else "–"

    findings = audit.with_verdict("shortcut") + audit.with_verdict("relied on")
    return Table(
        ["Counter-examples of", *sides.values()],
        [
            [f"{finding['description']} → {finding['label']}", *(cell(finding, side) for side in sides)]
            for finding in findings[:limit]
        ],
    )
