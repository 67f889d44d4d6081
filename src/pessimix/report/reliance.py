"""What the model that ships still relies on, apart from what the fix removed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pessimix.report.against_plain import costs, gains, regressions
from pessimix.report.blocks import Block, Link, Patterns, Table, Text, listed, quoted
from pessimix.report.fix_commands import CardFix
from pessimix.report.listing import anchor_of
from pessimix.report.results import Fix, TaskResults
from pessimix.shortcuts.findings import Finding, Findings
from pessimix.shortcuts.headline import cautions, totals
from pessimix.shortcuts.tally import FLAGGED, SHOWN_VERDICTS, Tally, shown_verdict
from pessimix.shortcuts.wording import what_it_does

SHOWN = 3
SHARED_BY_CHANCE = 0.01  # short or templated texts repeat between sets that were collected apart
REMOVED = {
    "cleared": "The audit rules out that it still relies on {}.",
    "no evidence": "The audit finds no sign that it still relies on {}, though it cannot rule that out.",
    "undecided": "It was trained to ignore {}, but the audit has too few rows to tell whether it does.",
}


@dataclass(frozen=True)
class Audited:
    """One model's audit against one set."""

    is_fixed: bool
    found: Findings
    anchor: str

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.found.all, self.found.summary.text_columns)

    @property
    def flagged(self) -> list[Finding]:
        """A cue that the user named comes first, and then the worst."""
        return sorted(self.tally.with_verdict(*FLAGGED), key=lambda finding: not finding.name)

    @property
    def against(self) -> str:
        return f", against {ood.name}" if (ood := self.found.summary.ood) else ""


def audits_of(task: TaskResults, is_fixed: bool) -> list[Audited]:
    audits, kind = (task.fix.audits, "fixed") if is_fixed and task.fix else (task.audits, "audit")
    return [Audited(is_fixed, found, f"{task.name}-{kind}-{place}") for place, found in enumerate(audits.values(), 1)]


def audits_that_ship(task: TaskResults) -> list[Audited]:
    """The recommended model's, and then the chosen model's if that is another."""
    kinds = dict.fromkeys(found.model == "fixed" for found in (task.recommended, task.chosen))
    return [each for is_fixed in kinds for each in audits_of(task, is_fixed)]


def has_more_to_remove(task: TaskResults) -> bool:
    return any(not finding.name for each in audits_that_ship(task) for finding in each.flagged)


def reliance_in_brief(task: TaskResults) -> Iterator[Text]:
    is_fixed = task.recommended.model == "fixed"
    audits = audits_of(task, is_fixed)
    audited = _audited_model(task, audits[0])
    subject = "it" if audited == task.plain_name(task.recommended.choice) else audited
    yield Text("label", f"What {subject} {'still ' * is_fixed}relies on")
    if subject != "it":
        model, rule = task.recommended.choice
        setting = f"mining.rule to {rule}" if model == task.audited_method else f"export.method to {model}"
        cure = f" To audit that, set {setting} in params.yaml." * (not is_fixed)
        yield Text("caption", f"It was audited in place of the recommended model, and trained on the same rows.{cure}")
    for each in audits:
        for finding in each.flagged[: max(1, SHOWN // len(audits))]:
            kind = "A shortcut" if finding.shortcut else "Perhaps fair"
            if finding.name:
                kind = f"“{finding.name}”, {'in spite of the fix' if is_fixed else 'which the card names'}"
            link = Link(anchor_of(each.found, finding, each.anchor), "See the rows")
            yield Text("item", f"{kind}{each.against * (len(audits) > 1)}. {what_it_does(finding)}", link)
        look_up = Link(f"{each.anchor}-search", "Look up a word")
        lead = [f"In all{each.against}."] * (len(audits) > 1)
        sentences = [*lead, totals(each.found, each.tally), *cautions(each.found, each.tally)]
        yield Text("item", " ".join(sentences), look_up)
    yield from _what_was_counted([each for each in audits if each.flagged])
    if is_fixed and task.fix:
        link = Link(f"{task.name}-fix", "See the fix")
        yield from listed("What was removed", [Text("item", each, link) for each in _what_is_gone(task.fix)])


def _what_was_counted(audits: list[Audited]) -> Iterator[Text]:
    """The costs and gains above are for one set each, so the same cue has other rates there."""
    summaries = [each.found.summary for each in audits]
    if pairs := [f"{each.iid.name} and {each.ood.name}" for each in summaries if each.ood]:
        yield Text("caption", f"These wrong answers are counted on {' together, or on '.join(pairs)} together.")


def _audited_model(task: TaskResults, audited: Audited) -> str:
    return task.plain_name(("fixed" if audited.is_fixed else task.audited_method, audited.found.summary.rule))


def _what_is_gone(fix: Fix) -> list[str]:
    """Each cue goes by the worst verdict that any audit of the fixed model gave it."""
    names: dict[str, list[str]] = defaultdict(list)
    for name in fix.names:
        verdicts = (shown_verdict(cue) for found in fix.audits.values() for cue in found.cues if cue.name == name)
        names[min(verdicts, key=SHOWN_VERDICTS.index, default="undecided")].append(name)
    gone = [sentence.format(quoted(names.pop(verdict))) for verdict, sentence in REMOVED.items() if verdict in names]
    left = [name for some in names.values() for name in some]
    return gone + [f"{'Not' if gone else 'Nothing in full: it still relies on'} {quoted(left)}."] * bool(left)


def what_it_relies_on(task: TaskResults) -> Iterator[Block]:
    for each in audits_that_ship(task):
        title = f"What {_audited_model(task, each)} {'still ' * each.is_fixed}relies on{each.against}"
        yield Text("part", title, anchor=each.anchor)
        yield Patterns(each.found, CardFix(task.name), each.anchor)


def the_fix(task: TaskResults) -> Iterator[Block]:
    if not (fix := task.fix):
        if task.diagnosis:
            title = task.diagnosis.info.title
            yield Text("caption", f"The audit against {title} confirmed no shortcut, so no model was fixed.")
        return
    found = task.against_plain["fixed"]
    is_chosen, is_recommended = (found.choice == each.choice for each in (task.chosen, task.recommended))
    yield Text("part", "The fix", anchor=f"{task.name}-fix")
    start = task.plain_name((task.audited_method, "mixture"))
    place = f"is the chosen model, in {task.exported}" if is_chosen else f"is in {fix.folder}"
    yield Text("paragraph", f"The fix was made to {start}, and the result {place}. {_why_these_cues(task, fix)}")
    for before, after in zip(audits_of(task, False), audits_of(task, True), strict=True):
        rows = [[cue.title, _finding(_same_cue(cue, before)), _finding(cue)] for cue in after.found.cues]
        yield Table([f"Cue{after.against}", "Before the fix", "After it"], rows, text_columns=3)
        yield from _what_was_counted([after])
    if not is_recommended:
        yield from listed("What it would cost", regressions(task, found) + costs(task, found))
        yield from listed("What it would gain", gains(task, found))
    yield from listed("The fix's own check, on dev", [Text("item", sentence) for sentence in _own_check(fix)])
    if fix.record["remedy"] != "subtract" and fix.record["start"] == "model":
        yield Text("caption", "The fix trains the model further, which may itself account for some of the change.")
    for name, share in task.diagnosis.shared.items() if task.diagnosis else ():
        if share > SHARED_BY_CHANCE:
            yield Text(
                "warning",
                f"{share:.0%} of the rows of {task.scored_sets[name]} are also in the diagnosis set, which chose the "
                "cues. So they flatter the fix. Keep the two sets apart.",
            )


def _own_check(fix: Fix) -> Iterator[str]:
    """Without its figures for each cue, which would stand beside the audit's as a second value for each."""
    yield from fix.record["summary"][:1]
    if fix.record["remedy"] != "subtract" and (control := fix.record.get("control")):
        accuracy = control["neutral_accuracy"]
        yield f"With no training, subtracting the cues from the old model gives {accuracy:.1%} on those rows."
    for cue in fix.record["cues"]:
        name = f"“{cue['name']}”"
        if cue.get("looks_fair"):
            yield f"{name} may be a fair cue, and removing a fair one does harm."
        if cue.get("status") in ("overshot", "reversed") or cue.get("reversed_words"):
            held = quoted(cue["reversed_words"]) or "it"
            yield f"The fix of {name} went too far: the model now holds {held} against “{cue['label']}”."
        if words := cue.get("moved_to"):
            yield f"The model now leans more on {quoted(words)}, which often comes with {name}. That may be fair."
    yield f"{fix.folder}/README.md has the whole check."


def _same_cue(cue: Finding, audited: Audited) -> Finding | None:
    found, tally = audited.found, audited.tally
    return next((tally.speaker(each) for each in (*found.cues, *found.all) if each.cue.key == cue.cue.key), None)


def _finding(finding: Finding | None) -> str:
    return f"{shown_verdict(finding).capitalize()}. {what_it_does(finding)}" if finding else "Not tested."


def _why_these_cues(task: TaskResults, fix: Fix) -> str:
    sentences = [f"The task's card names {quoted(fix.card_cues)}."] * bool(fix.card_cues)
    if task.diagnosis and (confirmed := [name for name in fix.names if name not in fix.card_cues]):
        title = task.diagnosis.info.title
        sentences.append(f"The audit against {title} confirmed {quoted(confirmed)} (results/{task.name}/diagnosis).")
    return " ".join(sentences)
