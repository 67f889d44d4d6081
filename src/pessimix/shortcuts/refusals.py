"""Which cues make a model say something that is no label. That is a question apart from any pull towards one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.data.label_map import LabelMap
from pessimix.shortcuts import evidence
from pessimix.shortcuts.answered import NO_ANSWER, AnsweredSet
from pessimix.shortcuts.budget import Budget
from pessimix.shortcuts.candidates import key_of
from pessimix.shortcuts.findings import Finding, Refusals, Reliance
from pessimix.shortcuts.statistics import reliance_test
from pessimix.shortcuts.verdicts import q_values

WAYS = 2  # on the tables' rows, and by inserting it


def weigh_refusals(
    findings: Sequence[Finding], sets: list[AnsweredSet], budget: Budget | None, settings: ScoringSettings
) -> None:
    inserted = budget.refused if budget else {}
    if not (inserted or any(each.unanswered.any() for each in sets)):
        return
    refusing = list(map(_with_refusal_as_label, sets))

    def tests(finding: Finding) -> Iterator[tuple[Reliance, bool]]:
        if test := evidence.reliance(refusing, [finding.held_in(each.texts) for each in sets], 1, settings):
            yield test, False
        if counts := inserted.get(key_of(finding.cue)):
            yield reliance_test(*(np.array([[refused, counts[2]]]) for refused in counts[:2])), True

    p_values, is_large = np.ones(len(findings)), np.zeros(len(findings), bool)
    for place, finding in enumerate(findings):
        if found := list(tests(finding)):
            test, edited = min(found, key=lambda pair: pair[0].p_value)
            finding.refusals = Refusals(test.counter_examples, test.rate, test.control_rate, edited, test.p_value)
            p_values[place], is_large[place] = WAYS * test.p_value, test.interval[0] >= settings.pull_that_matters
    provoking = list(compress(findings, is_large & (q_values(p_values) <= settings.false_discovery_rate)))
    words = {word for finding in provoking if len(finding.cue.vocabulary) == 1 for word in finding.cue.vocabulary}
    for finding in provoking:
        own = finding.cue.vocabulary  # a mined phrase adds nothing to a word of its own
        finding.provokes, finding.cleared = finding.is_whole or len(own) == 1 or words.isdisjoint(own), False


def _with_refusal_as_label(answered: AnsweredSet) -> AnsweredSet:
    """It is no row's gold label, so every row is a counter-example to it."""
    label_map = LabelMap(["an answer", NO_ANSWER], answered.label_map.labels, {})
    return replace(answered, label_map=label_map, answers=answered.unanswered.astype(int))
