"""From each finding's tests to its verdict, corrected over all the candidates together."""

from typing import NamedTuple

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.shortcuts.findings import VERDICTS, Finding


class Test(NamedTuple):
    """One test of reliance."""

    name: str
    effect: float
    interval: list[float]
    p_value: float


def tests_of(finding: Finding) -> list[Test]:
    found = [Test(kind, probe.effect, probe.interval, probe.p_value) for kind, probe in finding.probes.items()]
    if test := finding.reliance:
        found.insert(0, Test("counter-examples", test.pull, test.interval, test.p_value))
    return found


def reliance_p_value(finding: Finding) -> float:
    """Any of its tests may show reliance, on any of the labels that were tried, so it pays for them all."""
    tests = tests_of(finding)
    return min([1.0, *(test.p_value * len(tests) * finding.labels_tried for test in tests)])


def weigh_evidence(findings: list[Finding], settings: ScoringSettings) -> None:
    """Set the q-values, and the tests that pass. One candidate that could not be tested has p = 1, and still counts."""
    if not findings:
        return
    relies = np.array(list(map(reliance_p_value, findings)))
    spurious = np.array([finding.spuriousness.p_value if finding.spuriousness else 1.0 for finding in findings])
    corrected = q_values(relies), both_claims_q_values(relies, spurious)
    cut_off = settings.false_discovery_rate * np.mean(corrected[0] <= settings.false_discovery_rate)
    for finding, relied_on_q, shortcut_q in zip(findings, *(q.tolist() for q in corrected), strict=True):
        tests = tests_of(finding)
        passed = [test for test in tests if test.p_value * len(tests) * finding.labels_tried <= cut_off]
        finding.evidence = [test.name for test in passed if test.effect >= settings.min_pull]
        finding.relied_on_q = relied_on_q if tests else None
        finding.shortcut_q = shortcut_q if tests and finding.spuriousness else None


def decide(finding: Finding, errors: int, settings: ScoringSettings) -> None:
    """`errors` counts all that the model makes."""
    tests, limit = tests_of(finding), settings.pull_that_matters
    finding.relied_on = bool(finding.evidence)
    is_broken = finding.shortcut_q is not None and finding.shortcut_q <= settings.false_discovery_rate
    finding.shortcut = (finding.relied_on and is_broken) if finding.ood else None
    unflagged = "no evidence" if tests else "undecided"
    finding.verdict = "shortcut" if finding.shortcut else "relied on" if finding.relied_on else unflagged
    # A swap compares a word with its list, so a small one does not show that the word is harmless. Nor do the
    # counter-examples of a model that hardly errs, which may only have learned these rows by heart.
    unfit = {"swap"} if errors >= settings.min_counter_examples else {"swap", "counter-examples"}
    disputed = any(test.interval[0] > 0 and test.effect >= limit for test in tests if test.name != "swap")
    # A model can lean on the control words as much as on this one, and then only the change shows it.
    disputed |= any(probe.change >= limit for kind, probe in finding.probes.items() if kind != "swap")
    ruled_out = any(test.interval[1] < limit for test in tests if test.name not in unfit)
    finding.cleared = ruled_out and not (disputed or finding.relied_on or finding.unprobed) and finding.rows > 0


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's. Beside a claim that always holds, nothing is filtered."""
    return both_claims_q_values(p_values, np.zeros_like(p_values))


def both_claims_q_values(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg on the larger of two independent p-values, with adaptive filtering (AdaFilter).

    Most words pass neither test, and could not pass both by chance. So at each threshold the correction counts only the
    candidates that pass at least one.
    """
    larger, smaller = np.maximum(first, second), np.sort(np.minimum(first, second))
    order = np.argsort(larger, kind="stable")
    rates = larger[order] * smaller.searchsorted(larger[order], "right") / np.arange(1, len(order) + 1)
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(rates[::-1])[::-1].clip(max=1)
    return q_values


def share_with_list(whole: Finding) -> None:
    """A list is as bad as its worst word, and is cleared only if none of its words is relied on."""
    worst = min(whole.words, key=lambda word: VERDICTS.index(word.verdict), default=None)
    if worst and worst.relied_on and VERDICTS.index(worst.verdict) < VERDICTS.index(whole.verdict):
        whole.verdict, whole.relied_on, whole.shortcut = worst.verdict, True, worst.shortcut
        whole.cleared, whole.by_words_alone = False, True
