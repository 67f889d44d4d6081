"""Which of an audit's findings a page shows, and in what order."""

from dataclasses import dataclass

from pessimix.shortcuts.findings import VERDICTS, Finding, Findings

FIRST_ROWS = 8
MOST_ROWS = 4000  # about a megabyte of page


@dataclass(frozen=True)
class Listing:
    cards: list[Finding]  # shown with their rows: the named cues, then the worst of the others
    first: list[Finding]
    rest: list[Finding]
    left_out: int

    def place(self, finding: Finding) -> int | None:
        """The number of its card, from 1. A list's word has the list's."""
        own = (finding is card or (finding.part_of and finding.part_of == card.name) for card in self.cards)
        return next((number for number, is_own in enumerate(own, start=1) if is_own), None)


def listing(found: Findings, limit: int, examples: bool) -> Listing:
    mined = sorted([*found.patterns, *found.features], key=lambda it: (VERDICTS.index(it.verdict), -it.harm))
    words = [word for cue in found.cues for word in cue.words]
    # A rare trigger can spell out most of a row.
    quotable = [it for it in mined if examples or it.verdict != "undecided" or not it.cue.has_words]
    flagged = [it for it in mined if it.relied_on]
    rows = [*found.cues, *flagged, *words, *quotable[len(flagged) :]][:MOST_ROWS]
    left_out = len(found.all) + len(words) - len(rows)
    return Listing([*found.cues, *flagged[:limit]], rows[:FIRST_ROWS], rows[FIRST_ROWS:], left_out)


def shown_verdict(finding: Finding) -> str:
    return "cleared" if finding.cleared else finding.verdict


def searched_words(finding: Finding) -> str:
    """Without the label and the words of the description, which nearly every row would match."""
    own = [finding.name or "", finding.cue.short_name().replace("_", " ") if not finding.cue.has_words else ""]
    return " ".join(filter(None, [*own, *finding.cue.phrases(0), *finding.cue.phrases(1)]))
