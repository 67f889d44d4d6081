"""The report's section on the fix: what was removed and why, what that gained and cost, and where the model is."""

from collections.abc import Iterator

from pessimix.report.against_plain import before_and_after, changes, regressions
from pessimix.report.blocks import Block, Text
from pessimix.report.pages import points
from pessimix.report.results import Fix, TaskResults
from pessimix.shortcuts.headline import headline

SHORTCUTS_NAMED = 3
SHARED_BY_CHANCE = 0.01  # short or templated texts repeat between sets that were collected apart


def about_the_fix(task: TaskResults) -> Iterator[Block]:
    if not task.fix:
        if task.diagnosis:
            title = task.diagnosis.info.title
            yield Text("caption", f"The audit against {title} confirmed no shortcut, so no model was fixed.")
        return
    yield Text("label", "The fix")
    yield Text("paragraph", f"The fixed model is {task.fix.folder}. {_what_was_removed(task, task.fix)}")
    yield from (Text("item", sentence) for sentence in task.fix.record["summary"])
    if (found := task.against_plain["fixed"]).choice != task.recommended.choice:
        yield from (Text("item", sentence) for part in changes(task, found) for sentence in part)
        yield from (Text("warning", sentence) for sentence in regressions(found))
        yield from before_and_after(task, found, in_brief=True)
    for audit in task.fix.audits.values():
        left = dict.fromkeys(  # a removed cue can also be found as a pattern
            f" {found.description} pulls {points(found.strongest_effect)} points towards {found.label}."
            for found in audit.shortcuts[:SHORTCUTS_NAMED]
        )
        yield Text("paragraph", f"The fixed model was audited too. {headline(audit)[0]}{''.join(left)}")
    if task.fix.record["remedy"] != "subtract" and task.fix.record["start"] == "model":
        yield Text("caption", "The fix trains the model further, which may itself account for some of the change.")
    for name, share in task.diagnosis.shared.items() if task.diagnosis else ():
        if share > SHARED_BY_CHANCE:
            yield Text(
                "warning",
                f"{share:.0%} of the rows of {task.scored_sets[name]} are also in the diagnosis set, which chose the "
                "cues. So they flatter the fix. Keep the two sets apart.",
            )


def _what_was_removed(task: TaskResults, fix: Fix) -> str:
    sentences = []
    if fix.card_cues:
        sentences.append(f"Removed because the task's card names them: {', '.join(fix.card_cues)}.")
    confirmed = [cue["description"] for cue in fix.record["cues"] if cue["name"] not in fix.card_cues]
    if task.diagnosis and confirmed:
        title = task.diagnosis.info.title
        sentences.append(f"Removed because the audit against {title} confirmed them: {'; '.join(confirmed)}.")
    return " ".join(sentences)
