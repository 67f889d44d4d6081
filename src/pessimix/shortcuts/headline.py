"""A whole audit in plain sentences: what the console prints, and the page begins with."""

from collections.abc import Iterator

from pessimix.errors import argument
from pessimix.shortcuts.findings import Finding, Findings
from pessimix.shortcuts.stakes_wording import at_stake_in
from pessimix.shortcuts.summary import Summary
from pessimix.shortcuts.tally import FLAGGED, Tally, shown_verdict
from pessimix.shortcuts.wording import counted, listed, no_answers, what_it_does

CUES_NAMED = 3
# What follows a count of one, and of more.
THE_REST = {
    "symptom": ("is only a symptom of those", "are only symptoms of those"),
    "cleared": ("is cleared", "are cleared"),
    "no evidence": ("has no evidence either way", "have no evidence either way"),
    "undecided": ("is undecided, as these rows cannot test it", "are undecided, as these rows cannot test them"),
}


def headline(found: Findings, limit: int = 3) -> list[str]:
    """The totals, then a paragraph for each named cue, for each of the worst others, and for each thing left unseen."""
    summary = found.summary
    tally = Tally(found.all, summary.text_columns)
    worst = [it for it in tally.with_verdict(*FLAGGED[: 1 if summary.ood else 2]) if not it.name][:limit]
    return [
        totals(found, tally),
        *(
            f"{it.name}{_towards(it, summary)}: {shown_verdict(it)}. {it.meaning} {at_stake_in(it, summary)}".strip()
            for it in tally.counted
            if it.name
        ),
        *(f"{what_it_does(it)} {at_stake_in(it, summary)}".strip() for it in worst),
        *cautions(found, tally),
    ]


def totals(found: Findings, tally: Tally) -> str:
    counts, total, ood = tally.counts, len(tally.counted), found.summary.ood
    if counts["undecided"] == total:
        return f"Nothing could be tested, as {_why_untestable(found.summary)}."
    shortcuts, relied_on, of_all = counts["shortcut"], counts["relied on"], f"Of {counted(total, 'cue')}"
    if not ood:
        said = f"{of_all}, the model relies on {relied_on:,}." if relied_on else ""
        said += " Only a person, or rows from another source or time, can tell whether it should." * bool(relied_on)
    elif shortcuts:
        said = f"{of_all}, {shortcuts:,} {'is a shortcut' if shortcuts == 1 else 'are shortcuts'} against {ood.name}."
        said += f" The model relies on {relied_on:,} more that may be fair." * bool(relied_on)
    else:
        said = f"{of_all}, the model relies on {relied_on:,} that may be fair." if relied_on else ""
        said += f" None was shown to be a shortcut against {ood.name}." * bool(relied_on and found.tested_for_shortcuts)
    rest = [
        f"{counts[verdict]:,} {forms[counts[verdict] > 1]}" for verdict, forms in THE_REST.items() if counts[verdict]
    ]
    if not said:
        return f"{of_all}, the model was shown to rely on none: {listed(rest)}."
    return f"{said} Of the rest, {listed(rest)}." if rest else said


def cautions(found: Findings, tally: Tally) -> Iterator[str]:
    """What the totals do not cover."""
    summary = found.summary
    if summary.ood and not found.tested_for_shortcuts:
        yield f"No cue had the rows to be tested against {summary.ood.name}, so none could be called a shortcut."
    if suspects := [it for it in tally.with_verdict("undecided") if it.suspect]:
        yield f"These rows cannot test {named(suspects)}, which the scan suspects of giving the label away."
    sets = [each for each in (summary.iid, summary.ood) if each and each.unanswered]
    if shares := [f"{it.unanswered:,} of the {it.rows:,} rows of {it.name}" for it in sets]:
        yield f"The model gave no answer on {listed(shares)}. They count as wrong, and test no cue."
    named_alone = {id(it) for it in tally.counted if it.name}  # whose own sentences say it
    if provoking := [it for it in found.provoking if id(tally.speaker(it)) not in named_alone]:
        others = f" It also gives no answer more often with {named(provoking[1:])}." if provoking[1:] else ""
        yield no_answers(provoking[0]) + others
    if unprobed := [it for it in tally.counted if it.unprobed]:
        own = f", {named(own_cues)} among them" if (own_cues := [it for it in unprobed if it.name]) else ""
        yield (
            f"The limit of {counted(summary.requests or 0, 'request')} left {counted(len(unprobed), 'cue')} untested "
            f"by editing rows{own}. Such a cue is never cleared. "
            f"To test more, raise {argument('max_requests').strip('`')}."
        )


def named(findings: list[Finding]) -> str:
    names = list(dict.fromkeys(f"“{it.title}”" if it.is_whole else it.description for it in findings))
    more = [f"{len(names) - CUES_NAMED:,} more"] * (len(names) > CUES_NAMED)
    return listed([*names[:CUES_NAMED], *more])


def _towards(finding: Finding, summary: Summary) -> str:
    return f" → {finding.answer}" if summary.labels and finding.relied_on else ""


def _why_untestable(summary: Summary) -> str:
    sets = filter(None, (summary.iid, summary.ood))
    errors = sum((1 - each.accuracy.get(summary.rule, 0)) * each.rows - each.unanswered for each in sets)
    if round(errors) < summary.scoring.min_counter_examples < summary.iid.rows / 2:
        return "the model gets too few of these rows wrong. Audit more rows, and none that it was trained on"
    return "too few different rows hold any one cue. Audit more rows"
