"""Each cue once, with one verdict: what the page lists, and what every total counts.

A word can be tested more than once: as a word of a list, as a mined word, and towards several labels.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from pessimix.shortcuts.findings import Finding
from pessimix.shortcuts.twins import identities

# From the worst to the most reassuring.
SHOWN_VERDICTS = ("shortcut", "relied on", "symptom", "no evidence", "undecided", "cleared")
FLAGGED = SHOWN_VERDICTS[:2]


def shown_verdict(finding: Finding) -> str:
    return "cleared" if finding.cleared else "symptom" if finding.symptom_of else finding.verdict


class Tally:
    """Of the findings on one cue, the worst speaks for it. Between equals, that is the one that the user named."""

    def __init__(self, findings: Sequence[Finding], text_columns: Sequence[str]) -> None:
        self.every = [*findings, *(word for finding in findings for word in finding.words)]
        self._speakers: dict[int, Finding] = {}
        kept: dict[Hashable, list[Finding]] = defaultdict(list)
        for finding in sorted(self.every, key=_precedence):
            earlier = [kept[key] for key in identities(finding.cue, len(text_columns))]
            if all(earlier) and not _says_more(finding, earlier[0]):
                self._speakers[id(finding)] = earlier[0][0]
            else:
                for some in earlier:
                    some.append(finding)
        self.listed = [finding for finding in self.every if id(finding) not in self._speakers]
        self.counted = [finding for finding in self.listed if not finding.part_of]  # a list counts as one
        self.counts = Counter(map(shown_verdict, self.counted))

    def speaker(self, finding: Finding) -> Finding:
        return self._speakers.get(id(finding), finding)

    def with_verdict(self, *verdicts: str) -> list[Finding]:
        """In the order of those verdicts, and then with the most at stake first."""
        some = (finding for finding in self.counted if shown_verdict(finding) in verdicts)
        return sorted(some, key=lambda finding: (verdicts.index(shown_verdict(finding)), -finding.harm))


def _precedence(finding: Finding) -> tuple[int, bool, bool, int]:
    rank = SHOWN_VERDICTS.index(shown_verdict(finding))
    return min(rank, SHOWN_VERDICTS.index("no evidence")), not finding.name, bool(finding.part_of), rank


def _says_more(finding: Finding, earlier: list[Finding]) -> bool:
    """A cue can mislead the model towards several labels. And each name that the user gave gets its answer."""
    if finding.name and not finding.part_of and all(it.part_of or it.name != finding.name for it in earlier):
        return True
    return shown_verdict(finding) in FLAGGED and all(it.label != finding.label for it in earlier)
