"""Which of an audit's findings a page shows, in how much detail, and in what order."""

from collections import defaultdict
from typing import NamedTuple

from pessimix.config.settings import RULES
from pessimix.shortcuts.cue_file import cue_lines
from pessimix.shortcuts.findings import Finding, Findings
from pessimix.shortcuts.headline import cautions
from pessimix.shortcuts.stakes_wording import at_stake_in
from pessimix.shortcuts.tally import FLAGGED, SHOWN_VERDICTS, Tally, shown_verdict
from pessimix.shortcuts.wording import in_brief

TONES = {"shortcut": "bad", "relied on": "warn", "cleared": "good"}
FEWEST_UNFOLDED = 3  # of a section's cards


class Section(NamedTuple):
    title: str
    first: list[Finding]
    rest: list[Finding]


class Listing:
    """The named cues and what is relied on have cards. The worst `limit` of each are given in full."""

    verdict, in_brief = staticmethod(shown_verdict), staticmethod(in_brief)
    verdicts, tones = SHOWN_VERDICTS, TONES

    def __init__(self, found: Findings, limit: int) -> None:
        self.found, self.summary = found, found.summary
        self.tally = Tally(found.all, found.summary.text_columns)
        self.flagged = self.tally.with_verdict(*FLAGGED)
        self.named = [finding for finding in self.tally.counted if finding.name]
        self.cautions = list(cautions(found, self.tally))
        self._in_full = set(map(id, [*self.flagged[:limit], *self.named[:limit]]))
        self._numbers = {id(finding): number for number, finding in enumerate(self.tally.every)}
        self._lines, self._ticked = cue_lines(found), {finding.cue for finding in found.shortcuts}
        self._symptoms = {it.symptom_of for it in self.tally.counted}

    def sections(self) -> list[Section]:
        """With several labels there is one for each, and otherwise one for each verdict."""
        if labels := self.summary.labels:
            groups = {f"“{it.name}”": [each for each in self.flagged if each.label == it.name] for it in labels}
        else:
            groups = {
                "Shortcuts": self.tally.with_verdict("shortcut"),
                "Relied on": self.tally.with_verdict("relied on"),
            }
        mined = {title: [it for it in some if not it.name] for title, some in groups.items()}
        return [self.section(title, some) for title, some in ({"Your cues": self.named} | mined).items() if some]

    def section(self, title: str, findings: list[Finding]) -> Section:
        """It is folded after the last that is in full, unless that would hide only a few."""
        count = max(FEWEST_UNFOLDED, *(place + 1 for place, it in enumerate(findings) if self.is_in_full(it)), 0)
        count = count if len(findings) > count + FEWEST_UNFOLDED else len(findings)
        return Section(title, findings[:count], findings[count:])

    def verdicts_used(self) -> set[str]:
        return set(map(shown_verdict, self.tally.listed))

    def models_beside(self) -> list[str]:
        return [name for name in self.summary.iid.accuracy if name not in RULES]

    def carded(self) -> set[int]:
        cards = [*self.named, *self.flagged]
        return set(map(id, [*cards, *(word for card in cards for word in self.flagged_words(card))]))

    def flagged_words(self, whole: Finding) -> list[Finding]:
        return [word for word in whole.words if word.relied_on and self.tally.speaker(word) is word]

    def others_under(self, whole: Finding) -> dict[str, list[Finding]]:
        """A cue's symptoms, and those of its words that have no card inside its own, under a title for each kind."""
        inside, by_verdict = set(map(id, self.flagged_words(whole))), defaultdict(list)
        for word in (self.tally.speaker(word) for word in whole.words if id(word) not in inside):
            by_verdict[shown_verdict(word)].append(word)
        groups = {f"Its words ({verdict})": by_verdict[verdict] for verdict in SHOWN_VERDICTS}
        if whole.title in self._symptoms:
            groups["Its symptoms"] = [it for it in self.found.symptoms_of(whole) if self.tally.speaker(it) is it]
        return {title: some for title, some in groups.items() if some}

    def number(self, finding: Finding) -> int:
        return self._numbers[id(finding)]

    def is_in_full(self, finding: Finding) -> bool:
        return id(finding) in self._in_full

    def at_stake(self, finding: Finding) -> str:
        return at_stake_in(finding, self.summary)

    def line(self, finding: Finding) -> str | None:
        """For a cues file."""
        return self._lines.get(finding.cue) if shown_verdict(finding) in FLAGGED else None

    def is_ticked(self, finding: Finding) -> bool:
        return finding.cue in self._ticked

    def is_named_already(self, finding: Finding) -> bool:
        words = finding.cue.vocabulary
        return bool(finding.name) or any(words and words <= cue.cue.vocabulary for cue in self.named)


def heading(finding: Finding) -> tuple[str, str]:
    """The name that the user or the scan gave it, if that adds anything, and what it is."""
    is_own = finding.is_whole and not finding.part_of and finding.title not in finding.description
    return finding.title * is_own, finding.description


def anchor_of(found: Findings, finding: Finding, anchor: str) -> str:
    """The id of the card of a cue that is named or relied on."""
    return f"{anchor}-{next(number for number, it in enumerate(found.all) if it is finding)}"
