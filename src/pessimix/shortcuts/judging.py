"""Judging the candidates, from a predictor's answers and its probes."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from statistics import fmean

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.shortcuts import evidence, several_labels, twins
from pessimix.shortcuts.answered import AnsweredSet, choosing_rows
from pessimix.shortcuts.candidates import Candidate, Effects, Mined, key_of
from pessimix.shortcuts.excerpts import SOURCES_SHOWN, excerpts_of, source_excerpt
from pessimix.shortcuts.findings import VERDICTS, Finding, Findings, Probe
from pessimix.shortcuts.refusals import weigh_refusals
from pessimix.shortcuts.sides import WITHOUT, described, rows_with, sides_to_try
from pessimix.shortcuts.stakes import stakes_of
from pessimix.shortcuts.statistics import Z, general_retention, probe_test, spuriousness_test
from pessimix.shortcuts.summary import CompletenessError, Summary, mean_summary
from pessimix.shortcuts.symptoms import fold_symptoms
from pessimix.shortcuts.tally import Tally
from pessimix.shortcuts.verdicts import decide, reliance_p_value, share_with_list, weigh_evidence
from pessimix.shortcuts.weak_words import weak_words
from pessimix.shortcuts.wording import explain

REPLIES_SHOWN = 5


def judge(mined: Mined, tasks: list[list[AnsweredSet]], settings: ScoringSettings, text_columns: list[str]) -> Findings:
    """There is one task, or one for each of several labels, and the correction is over them all.

    A task has the in-distribution set, and then any OOD one. Neither has a row that was searched.
    """
    shares = several_labels.for_each_label(mined, tasks, settings)
    judgings = [_Judging(own, sets, settings, len(tasks)) for own, sets in zip(shares, tasks, strict=True)]
    findings = [finding for each in judgings for finding in each.findings]
    weigh_evidence(several_labels.without_side_effects(findings, settings) if tasks[0][0].task else findings, settings)
    for each in judgings:
        each.decide(len(text_columns))
    findings = [finding for each in judgings for finding in each.findings]
    if tasks[0][0].task:
        findings = list(several_labels.worth_listing(findings))
    weigh_refusals(findings, tasks[0], mined.budget, settings)
    kept = set(map(id, findings))
    listed = sorted((finding for each in judgings for finding in each.described(kept)), key=_worst_first)

    named = [each.name for each in mined.candidates if each.name and not each.part_of]
    cues = sorted((f for f in listed if f.name), key=lambda f: named.index(f.name or ""))
    patterns = [f for f in listed if not f.is_whole and f.cue.has_words]
    features = [f for f in listed if not f.is_whole and not f.cue.has_words]
    suspects = [f for f in listed if f.suspect]
    replies = Counter(reply for each in tasks[0] for reply in each.replies).most_common(REPLIES_SHOWN)
    summary = _summary([*suspects, *patterns, *features, *cues], judgings, text_columns)
    return Findings(patterns, features, cues, summary, suspects, dict(replies))


def _worst_first(f: Finding) -> tuple[int, float, float, int, str, str]:
    return VERDICTS.index(f.verdict), -f.harm, -f.strongest_effect, -f.support, f.description, f.label


def _summary(findings: list[Finding], judgings: list[_Judging], columns: list[str]) -> Summary:
    mined, completeness = judgings[0].mined, None
    if searched := mined.searched:
        errors = np.array([row.completeness_error for row in searched])
        over = int((errors > mined.settings.tolerance).sum())
        completeness = CompletenessError(float(np.median(errors)), float(errors.max()), over)
    tables = list(zip(*(each.sets for each in judgings), strict=True))
    iid, *ood = (mean_summary([each.summary() for each in table]) for table in tables)
    counted = Tally(findings, columns).counted
    proved, cleared = sum(f.relied_on for f in counted), sum(f.cleared for f in counted)
    untestable = sum(finding.verdict == "undecided" for finding in counted)
    return Summary(
        rule=mined.rule,
        text_columns=columns,
        tests=["counter-examples", *["attribution"] * bool(searched), *["probes"] * bool(mined.probe)],
        iid=iid,
        ood=ood[0] if ood else None,
        candidates=len(counted),
        proved=proved,
        cleared=cleared,
        inconclusive=len(counted) - proved - cleared - untestable,
        untestable=untestable,
        general_retention=fmean(each.retention for each in judgings) if ood else None,
        examples=len(searched),
        examples_without_trigger=sum(not any(word[4] for word in row.words) for row in searched),
        completeness_error=completeness,
        mining=mined.settings,
        scoring=judgings[0].settings,
        requests=mined.budget.most if mined.budget else None,
        unprobed=sum(finding.unprobed for finding in counted),
        labels=several_labels.worst_first(tables[0], findings),
    )


class _Judging:
    """Of one task. It begins with every test, and `decide` follows the correction."""

    def __init__(self, mined: Mined, sets: list[AnsweredSet], settings: ScoringSettings, tasks: int) -> None:
        self.mined, self.sets, self.settings = mined, sets, settings
        self.labels = list(sets[0].label_map.model_labels)
        self.findings = twins.fold_equal_rows(self._measure())
        self.retention = self._test_spuriousness(self.findings, tasks) if sets[1:] else 1.0

    def decide(self, texts: int) -> None:
        self._drop_weak_words([f for f in self.findings if f.evidence and not f.name and f.cue.can_edit])
        skipped = self.mined.budget.skipped if self.mined.budget else set()
        for finding in self.findings:
            finding.unprobed = bool(skipped) and not skipped.isdisjoint(
                map(key_of, [finding.cue, *finding.cue.members()])
            )
            decide(finding, sum(each.errors for each in self.sets), self.settings)
        self.findings = twins.share_with_named(self.findings, texts)

    def described(self, kept: set[int]) -> list[Finding]:
        """Those whose id is `kept`, with their stakes, words and examples. A list's words are inside its own."""
        sets, findings = self.sets, twins.fold_explained([f for f in self.findings if id(f) in kept])
        for finding in findings:
            if finding.relied_on or (finding.is_whole and not finding.part_of):
                finding.stakes = stakes_of(finding, sets[0])
        findings.sort(key=_worst_first)
        listed = [finding for finding in findings if not finding.part_of]
        for whole in (finding for finding in listed if finding.name):
            whole.words = [finding for finding in findings if finding.part_of == whole.name]
            share_with_list(whole)
        fold_symptoms(listed, sets)
        for finding in findings:
            finding.meaning = explain(finding, sets, self.settings)
            finding.examples += excerpts_of(finding, sets, self.rows(finding), self.label(finding))
        return listed

    def rows(self, of: Candidate | Finding) -> list[np.ndarray]:
        return [rows_with(of.cue, of.values, each.texts) for each in self.sets]

    def label(self, finding: Finding) -> int:
        return self.labels.index(finding.answer)

    def _measure(self) -> list[Finding]:
        """One for each mined cue and label, however many proposers gave it, and one for each named cue or suspect."""
        merged: dict[object, Finding] = {}
        for candidate in (each for each in self.mined.candidates if not each.is_whole):
            cue = candidate.cue.with_order(self.settings.ordered)
            for found in self._measure_mined(replace(candidate, cue=cue)):
                if (first := merged.setdefault((cue.key, found.answer), found)) is not found:
                    first.found_in += found.found_in
                    first.examples = [*first.examples, *found.examples][:SOURCES_SHOWN]
                    first.proposed_by = list(dict.fromkeys([*first.proposed_by, *found.proposed_by]))
        return [*merged.values(), *(self._measure_whole(each) for each in self.mined.candidates if each.is_whole)]

    def _measure_mined(self, candidate: Candidate) -> list[Finding]:
        rows = self.rows(candidate)
        if candidate.label:
            return [self._finding(candidate, rows, self.labels.index(candidate.label))]
        # Half of the error rate goes to the label that the cue goes with, and half is shared by the others.
        favoured = self._favoured_labels(rows[0])
        found = [self._finding(candidate, rows, label, labels_tried=2) for label in favoured]
        pulls = sum(each.excess_errors(held) for each, held in zip(self.sets, rows, strict=True))
        if (pulled := int(np.argmax(pulls))) not in favoured and np.max(pulls) > Z:
            other = self._finding(candidate, rows, pulled, labels_tried=2 * (len(self.labels) - 1))
            if reliance_p_value(other) < min([self.settings.false_discovery_rate, *map(reliance_p_value, found)]):
                return [other]
        return found

    def _measure_whole(self, candidate: Candidate) -> Finding:
        """The user names no label, so all are tried."""
        if candidate.cue.many_valued and not candidate.cue.obstacle(self.sets[0].texts):
            tried = [
                self._finding(side := replace(candidate, values=values), self.rows(side), label, tests)
                for values, label, tests in sides_to_try(candidate.cue, self.sets[0], choosing_rows(self.sets))
            ]
            # If nothing points anywhere, report the side that is furthest from being cleared.
            return min(tried, key=lambda f: (reliance_p_value(f), -(f.reliance.interval[1] if f.reliance else -1)))
        rows, count = self.rows(candidate), len(self.labels)
        tried = [self._finding(candidate, rows, label, labels_tried=count) for label in range(count)]
        best, favoured = min(tried, key=reliance_p_value), self._favoured_labels(rows[0])
        if favoured and not tried[favoured[0]].reliance and not candidate.cue.can_edit and len(rows[0]):
            # No probe can stand in for the counter-examples that it lacks, but the rows without it may have some.
            others = self.rows(side := replace(candidate, values=[WITHOUT]))
            for label in self._favoured_labels(others[0])[:1]:
                if reliance_p_value(other := self._finding(side, others, label, count)) < min(
                    self.settings.false_discovery_rate, reliance_p_value(best)
                ):
                    return other
        # If nothing points anywhere, report the label that the data would teach.
        return tried[favoured[0]] if favoured and reliance_p_value(best) > 0.5 else best

    def _test_spuriousness(self, findings: list[Finding], tasks: int) -> float:
        """Returns the share of its link that a typical cue keeps, which the test allows for."""
        links = [
            evidence.link(self.sets, self.rows(f), self.label(f), self.settings, bool(f.suspect or f.values))
            for f in findings
        ]
        pairs = zip(findings, links, strict=True)
        single = [link for f, link in pairs if link and not f.is_whole and len(twins.words_of(f.cue)) == 1]
        retention = general_retention(single, self.settings.max_retention)
        for finding, link in zip(findings, links, strict=True):
            if link:
                test = spuriousness_test(link, self.settings.max_retention * retention)
                # Unless other rows gave its label, these rows' gold labels did. That cannot bias the test of
                # reliance, which takes them as given, but this one pays for every class that could have been picked.
                choices = 1 if finding.found_in else len(self.sets[0].class_sizes) * tasks
                finding.spuriousness = replace(test, p_value=min(1, test.p_value * choices))
        return retention

    def _drop_weak_words(self, flagged: list[Finding]) -> None:
        """This only ever drops a finding, so the probes that it adds are no further tests to correct for."""
        probed = self.mined.probe([finding.cue for finding in flagged]) if self.mined.probe else [{}] * len(flagged)
        for finding, probes in zip(flagged, probed, strict=True):
            finding.probes = self._probe_tests(probes, self.label(finding))
        for finding in weak_words(flagged, probed, self.sets, self.settings):
            finding.evidence, finding.too_weak = [], True

    def _favoured_labels(self, rows: np.ndarray) -> list[int]:
        """The model's labels for the class that these rows over-represent most clearly."""
        iid = self.sets[0]
        shares, holders = iid.class_sizes / iid.class_sizes.sum(), iid.by_class(rows)
        excess = (holders - holders.sum() * shares) / np.sqrt(shares * (1 - shares) + 1e-12)
        return np.flatnonzero(iid.class_of == excess.argmax()).tolist()

    def _finding(self, candidate: Candidate, rows: list[np.ndarray], label: int, labels_tried: int = 1) -> Finding:
        sets, settings = self.sets, self.settings
        presences = [each.presence(held, label) for each, held in zip(sets, rows, strict=True)]
        reliance = evidence.reliance(sets, rows, label, settings)
        if reliance and not candidate.cue.can_edit:
            reliance = evidence.unless_only_harder(reliance, sets, rows, label, settings)
        return Finding(
            cue=candidate.cue,
            name=candidate.name,
            part_of=candidate.part_of,
            suspect=candidate.suspect,
            kind=candidate.kind,
            values=candidate.values,
            label=sets[0].task or self.labels[label],
            away=sets[0].task not in (None, self.labels[label]),
            description=described(candidate, sets[0].texts, candidate.values),
            labels_tried=labels_tried * candidate.choices,
            proposed_by=[candidate.proposer],
            found_in=int(candidate.source is not None),
            reliance=reliance,
            probes=self._probe_tests(candidate.probes, label),
            rows_needed=None if reliance else evidence.rows_needed(sets, rows, label, settings),
            iid=presences[0],
            ood=presences[1] if presences[1:] else None,
            **evidence.poster_scores(sets, rows, label, settings),
            examples=[source_excerpt(candidate.source)] if candidate.source else [],
        )

    def _probe_tests(self, probes: dict[str, Effects], label: int) -> dict[str, Probe]:
        return {kind: probe_test(each, label, self.settings.min_probe_effect) for kind, each in probes.items()}
