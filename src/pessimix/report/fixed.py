"""The first screen's block on the fix: what was removed and why, what that gained and cost, and where the model is."""

from collections.abc import Iterator

from pessimix.report.blocks import Block, Table, Text, with_interval
from pessimix.report.control import control_warning
from pessimix.report.pages import points
from pessimix.report.results import Fix, TaskResults
from pessimix.shortcuts.wording import headline

SHORTCUTS_NAMED = 3
SHARED_BY_CHANCE = 0.01  # short or templated texts repeat between sets that were collected apart


def about_the_fix(task: TaskResults) -> Iterator[Block]:
    if not task.fix:
        if task.diagnosis:
            title = task.diagnosis.info.title
            yield Text("caption", f"The audit against {title} confirmed no shortcut, so no model was fixed.")
        return
    yield Text("lead", f"The fixed model is {task.fix.folder}.")
    yield Text("paragraph", _what_was_removed(task, task.fix))
    yield from _gain_and_cost(task, task.fix)
    yield from (Text("item", sentence) for sentence in task.fix.record["summary"])
    for audit in task.fix.audits.values():
        left = dict.fromkeys(  # a removed cue can also be found as a pattern
            f" {found.description} pulls {points(found.strongest_effect)} points towards {found.label}."
            for found in audit.shortcuts[:SHORTCUTS_NAMED]
        )
        yield Text("paragraph", f"The fixed model was audited too. {headline(audit)[0]}{''.join(left)}")


def _what_was_removed(task: TaskResults, fix: Fix) -> str:
    sentences = []
    if fix.card_cues:
        sentences.append(f"Removed because the task's card names them: {', '.join(fix.card_cues)}.")
    confirmed = [cue["description"] for cue in fix.record["cues"] if cue["name"] not in fix.card_cues]
    if task.diagnosis and confirmed:
        title = task.diagnosis.info.title
        sentences.append(f"Removed because the audit against {title} confirmed them: {'; '.join(confirmed)}.")
    return " ".join(sentences)


def _gain_and_cost(task: TaskResults, fix: Fix) -> Iterator[Block]:
    rule = fix.rule
    models, title = task.evaluation["models"], task.runs[task.exported_method][0]["title"]
    sides = models[task.exported_method]["rules"]["mixture"], models["fixed"]["rules"][rule]
    over_unfixed, over_erm = (
        {name: gain["balanced_accuracy"] for name, gain in models["fixed"][key][rule].items()}
        for key in ("gain_over_unfixed", "gain_over_erm")
    )
    yield Table(
        ["Mean balanced accuracy", title, "Fixed", "Change (95% interval)", "Gain over ERM"],
        [
            [
                set_title,
                *(points(side[name]["balanced_accuracy"]["mean"]) for side in sides),
                *(with_interval(gains[name]) for gains in (over_unfixed, over_erm)),
            ]
            for name, set_title in task.scored_sets.items()
        ],
    )
    if fix.record["tried"]:
        yield Text("caption", "The fix trains the model further, which may itself account for some of the change.")
    if worse := [info.title for name, info in task.ood.sets.items() if over_unfixed[name]["high"] < 0]:
        yield Text("warning", f"On {', '.join(worse)} the fixed model is clearly worse than it was before.")
    yield from control_warning(task, "fixed", rule)
    for name, share in task.diagnosis.shared.items() if task.diagnosis else ():
        if share > SHARED_BY_CHANCE:
            yield Text(
                "warning",
                f"{share:.0%} of the rows of {task.scored_sets[name]} are also in the diagnosis set, which chose the "
                "cues. So they flatter the fix. Keep the two sets apart.",
            )
