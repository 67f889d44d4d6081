"""Which of an audit's findings a page shows, and in what order."""

from dataclasses import dataclass

from pessimix.cues.kinds import Cue
from pessimix.shortcuts.cue_file import cue_lines
from pessimix.shortcuts.findings import VERDICTS, Finding, Findings

FIRST_ROWS = 8
MOST_ROWS = 4000  # about a megabyte of page


@dataclass(frozen=True)
class Listing:
    cards: list[Finding]  # shown with their rows: the named cues, then the worst of the others
    first: list[Finding]
    rest: list[Finding]
    left_out: int
    lines: dict[Cue, str | None]  # for a cues file
    ticked: set[Cue]  # to begin with

    def place(self, finding: Finding) -> int | None:
        """The number of its card, from 1. A list's word has the list's, and a symptom its cause's."""
        owner = finding.part_of or finding.symptom_of
        own = (finding is card or owner == card.title for card in self.cards)
        return next((number for number, is_own in enumerate(own, start=1) if is_own), None)

    def line(self, finding: Finding) -> str | None:
        return self.lines.get(finding.cue) if finding.relied_on and not finding.symptom_of else None


def listing(found: Findings, limit: int, examples: bool) -> Listing:
    flagged = [it for verdict in VERDICTS[:2] for it in found.with_verdict(verdict) if not it.name]
    mined = sorted([*found.patterns, *found.features], key=lambda it: (VERDICTS.index(it.verdict), -it.harm))
    words = [word for cue in found.cues for word in cue.words]
    # A rare trigger can spell out most of a row.
    quotable = [it for it in mined if examples or it.verdict != "undecided" or not it.cue.has_words]
    lesser = [it for it in (*found.suspects, *words, *quotable) if it.part_of or it.symptom_of or not it.relied_on]
    rows = [*found.cues, *flagged, *lesser][:MOST_ROWS]
    left_out = len(found.all) + len(words) - len(rows)
    cards, ticked = [*found.cues, *flagged[:limit]], {finding.cue for finding in found.shortcuts}
    return Listing(cards, rows[:FIRST_ROWS], rows[FIRST_ROWS:], left_out, cue_lines(found), ticked)


def shown_verdict(finding: Finding) -> str:
    return "cleared" if finding.cleared else "symptom" if finding.symptom_of else finding.verdict


def searched_words(finding: Finding) -> str:
    """Without the label and the words of the description, which nearly every row would match."""
    title = finding.title if finding.is_whole else ""
    own = [title, finding.cue.short_name().replace("_", " ") if not finding.cue.has_words else ""]
    return " ".join(filter(None, [*own, *finding.cue.phrases(0), *finding.cue.phrases(1)]))
