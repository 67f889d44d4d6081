"""Candidates that say the same, so that one cause is one finding with one verdict."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import combinations

from pessimix.cues.kinds import Cue
from pessimix.cues.words import words
from pessimix.shortcuts.findings import VERDICTS, Finding

SAME_ROWS = 0.9  # the share of a candidate's rows that a longer one must have to be its twin
LONGEST_KEPT = 3  # words


def fold_equal_rows(findings: list[Finding]) -> list[Finding]:
    """Before the tests: "no" with a full stop is "no", if nearly every row with the word has one."""
    return _fold(findings, lambda longer, shorter: longer.rows >= SAME_ROWS * shorter.rows > 0)


def fold_explained(findings: list[Finding]) -> list[Finding]:
    """After them: "clearly big" adds nothing to "clearly", unless its verdict is worse."""
    return _fold(
        findings,
        lambda longer, shorter: shorter.relied_on and VERDICTS.index(shorter.verdict) <= VERDICTS.index(longer.verdict),
    )


def share_with_named(findings: list[Finding], texts: int) -> list[Finding]:
    """A named cue takes the tests of the same cue, mined, if those give a worse verdict.

    It pays for every label and the mined one for two, so naming a word could otherwise get it past `--fail-on`.
    """
    mined: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in (each for each in findings if each.relied_on and not each.is_whole):
        for key in identities(finding.cue, texts):
            mined[key].append(finding)

    def at_its_worst(named: Finding) -> Finding:
        same = [twin for key in identities(named.cue, texts) for twin in mined[key]]
        if (worst := min([named, *same], key=lambda each: VERDICTS.index(each.verdict))) is named:
            return named
        own = {name: getattr(named, name) for name in ("cue", "name", "part_of", "proposed_by", "twins", "examples")}
        return replace(worst, **own)

    return [at_its_worst(finding) if finding.name else finding for finding in findings]


def identities(cue: Cue, texts: int) -> list[Hashable]:
    """A lone word or phrase has one for each text of a row that it is looked for in."""
    places = [(number, phrase) for number in range(texts) for phrase in cue.phrases(number)]
    if places and cue.describe(False) == f"“{places[0][1]}”":
        return [(number, *words(phrase)) for number, phrase in places]
    return [cue.key]


def _fold(findings: list[Finding], is_twin: Callable[[Finding, Finding], bool]) -> list[Finding]:
    mined = [(words_of(found.cue), found) for found in findings if found.cue.has_words and not found.is_whole]
    # Those that match any row with their words, in any order. Only they are sure to have all of a longer one's rows.
    general: dict[tuple[frozenset, str], list[Finding]] = defaultdict(list)
    folded = set()
    for held, finding in sorted(mined, key=lambda pair: (len(pair[0]), not _is_general(pair[1].cue))):
        subsets = (frozenset(some) for size in range(1, LONGEST_KEPT + 1) for some in combinations(sorted(held), size))
        shorter = (other for some in subsets for other in general.get((some, finding.answer), ()))
        if twin := next((other for other in shorter if is_twin(finding, other)), None):
            twin.twins += [finding.description, *finding.twins]
            twin.found_in += finding.found_in
            folded.add(id(finding))
        elif _is_general(finding.cue):
            general[held, finding.answer].append(finding)
    return [finding for finding in findings if id(finding) not in folded]


def words_of(cue: Cue) -> frozenset[tuple[int, str]]:
    return frozenset((n, word) for n in (0, 1) for phrase in cue.phrases(n) for word in words(phrase))


def _is_general(cue: Cue) -> bool:
    return all(len(words(phrase)) == 1 for n in (0, 1) for phrase in cue.phrases(n)) and cue == cue.with_order(False)
