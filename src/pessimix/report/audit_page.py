"""An audit's page, and the folder that it is written into."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup

from pessimix.errors import argument
from pessimix.files import write_json
from pessimix.report.fix_commands import Advice
from pessimix.report.listing import Listing, heading
from pessimix.report.pages import render
from pessimix.report.ticking import CHOSEN_CUES
from pessimix.result_folder import editable_name, result_folder
from pessimix.shortcuts import cue_file
from pessimix.shortcuts.findings import Findings
from pessimix.shortcuts.headline import named, totals
from pessimix.shortcuts.tally import shown_verdict
from pessimix.shortcuts.wording import counted

PAGE_NAME = "report.html"
FINDINGS_SHOWN = 30
ANCHOR = "finding"
LITTLE_AT_STAKE = 0.005  # of balanced accuracy, which the page would round to no change

Table = tuple[list[str], list[list[str]]]  # its header, and its rows


def audit_page(
    found: Findings, model: str, fix: Advice | None = None, examples: bool = True, all_cues: str = cue_file.FILE_NAME
) -> str:
    shown = Listing(found, FINDINGS_SHOWN)
    replies = [[reply or "(nothing)", f"{rows:,}"] for reply, rows in found.replies.items()]
    return render(
        "audit.html",
        shown=shown,
        model=model,
        fix=fix or Advice(),
        examples=examples,
        answer=_answer(shown),
        totals=totals(found, shown.tally),
        by_label=_by_label(shown) if found.summary.labels else None,
        unanswered=_unanswered(shown),
        replies=(["What it said most often instead", "Rows"], replies),
        all_cues=all_cues,
        chosen_cues=CHOSEN_CUES,
        ood_argument=argument("ood").strip("`"),
        anchor=ANCHOR,
    )


def write_audit(found: Findings, model: str, fix: Advice, folder: Path, taken: Mapping[str, Any]) -> None:
    with result_folder(folder, "audit", editable=[cue_file.FILE_NAME]) as new:
        Findings.write(found, new)
        write_json(new / "taken.json", taken)
        (cues := new / cue_file.FILE_NAME).write_text(cue_file.cue_file(found), encoding="utf-8")
        page = audit_page(found, model, fix, all_cues=editable_name(cues, folder, "audit"))
        (new / PAGE_NAME).write_text(page, encoding="utf-8")


def _answer(shown: Listing) -> tuple[str, str]:
    """And its tone."""
    counts, total = shown.tally.counts, len(shown.tally.counted)
    if shortcuts := shown.tally.with_verdict("shortcut"):
        takes = f"The model takes {counted(len(shortcuts), 'shortcut')}: {named(shortcuts)}."
        if all(it.stakes and not it.name and it.harm < LITTLE_AT_STAKE for it in shortcuts):
            return f"{takes} Its score hardly depends on that, so read the rows and decide.", "warn"
        return f"{takes} Fix it before you ship.", "bad"
    if own := [it for it in shown.flagged if it.name]:
        return f"The model relies on {named(own)}, which you named.", "bad"
    if shown.flagged:
        return f"The model relies on {counted(len(shown.flagged), 'cue')}. Check that it should.", "warn"
    if counts["undecided"] == total:
        return "Nothing could be tested, so this audit neither clears the model nor faults it.", "warn"
    if 2 * counts["cleared"] < total or shown.cautions or not all(it.cleared for it in shown.named):
        return "The model was not shown to rely on any cue, but not all are cleared.", ""
    return "The model was not shown to rely on any cue.", "good"


def _by_label(shown: Listing) -> Table:
    """Each label leads to the card of its worst cue."""
    counts = Counter((it.label, shown_verdict(it)) for it in shown.flagged)
    link = Markup('<a href="#{}-{}">{}</a>')
    worst = {it.label: link.format(ANCHOR, shown.number(it), named([it])) for it in reversed(shown.flagged)}
    titles = {"shortcut": "Shortcuts"} if shown.summary.ood else {}
    titles["relied on"] = "Cues relied on"
    return ["Label", "Its worst cue", *titles.values(), "Its rows", "Caught", "False alarms"], [
        [
            *(it.name, worst.get(it.name, "none")),
            *(f"{counts[it.name, verdict]:,}" for verdict in titles),
            *(f"{it.rows:,}", _share(it.recall), _share(it.false_alarms)),
        ]
        for it in shown.summary.labels
    ]


def _unanswered(shown: Listing) -> Table:
    """The cues that clearly bring it about, and any other of the user's on whose rows it happens."""
    named_too = (it for it in shown.named if it.refusals and it.refusals.rate)
    findings = {it.description: it for it in [*shown.found.provoking[:FINDINGS_SHOWN], *named_too]}
    return ["Cue", "Beyond chance?", "Rows", "No answer with it", "Without it"], [
        [
            ": ".join(filter(None, heading(it))) + ", inserted" * test.edited,
            "yes" if it.provokes else "not shown",
            f"{test.rows:,}",
            _share(test.rate),
            _share(test.control_rate),
        ]
        for it in findings.values()
        if (test := it.refusals)
    ]


def _share(fraction: float | None) -> str:
    return "–" if fraction is None else f"{fraction:.0%}"
