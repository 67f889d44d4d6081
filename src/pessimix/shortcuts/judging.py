"""Judging the mined candidates from a predictor's answers, with no model loaded."""

from dataclasses import replace

import numpy as np
from scipy.stats import false_discovery_control

from pessimix.config.audit import ScoringSettings
from pessimix.cues.kinds import Trigger
from pessimix.shortcuts import evidence
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.candidates import Candidate, Mined
from pessimix.shortcuts.excerpts import SHOWN, misled_excerpts, source_excerpt
from pessimix.shortcuts.findings import VERDICTS, CompletenessError, Finding, Findings, Summary
from pessimix.shortcuts.wording import explain


def judge(mined: Mined, iid: AnsweredSet, ood: AnsweredSet | None, settings: ScoringSettings) -> Findings:
    # The tests are fair only on rows that did not suggest the pattern.
    seen = {row.texts for row in mined.searched}
    sets = [each.without(seen) for each in (iid, ood) if each is not None]
    findings = [_measure(candidate, mined, sets, settings) for candidate in _distinct(mined, sets[0], settings)]
    decide(findings, ood is not None, settings)
    for finding in findings:
        finding.meaning = explain(finding)
    findings.sort(key=lambda f: (VERDICTS.index(f.verdict), -f.harm, -f.support, f.description, f.label))
    errors = np.array([row.completeness_error for row in mined.searched])
    summary = Summary(
        rule=mined.rule,
        iid=sets[0].summary(),
        ood=None if ood is None else sets[1].summary(),
        examples=len(mined.searched),
        examples_without_trigger=sum(not any(word[4] for word in row.words) for row in mined.searched),
        completeness_error=CompletenessError(
            float(np.median(errors)), float(errors.max()), int((errors > mined.settings.tolerance).sum())
        ),
        mining=mined.settings,
        scoring=settings,
    )
    patterns = [finding for finding in findings if isinstance(finding.cue, Trigger)]
    return Findings(patterns, [finding for finding in findings if not isinstance(finding.cue, Trigger)], summary)


def decide(findings: list[Finding], has_ood: bool, settings: ScoringSettings) -> None:
    """Add the verdicts, with Benjamini-Hochberg over all candidates. One that could not be tested has p = 1."""
    relies = np.array([finding.reliance.p_value if finding.reliance else 1.0 for finding in findings])
    spurious = np.array([finding.spuriousness.p_value if finding.spuriousness else 1.0 for finding in findings])
    # A shortcut needs both claims, so its p-value is the larger of the two.
    q_values = false_discovery_control(relies), false_discovery_control(np.maximum(relies, spurious))
    for finding, relied_on_q, shortcut_q in zip(findings, *(q.tolist() for q in q_values), strict=True):
        finding.shortcut = False if has_ood else None
        if finding.reliance:
            level = settings.false_discovery_rate
            finding.relied_on = relied_on_q <= level and finding.reliance.pull >= settings.min_pull
            finding.shortcut = (finding.relied_on and shortcut_q <= level) if has_ood else None
            finding.verdict = "shortcut" if finding.shortcut else "relied on" if finding.relied_on else "no evidence"
            finding.relied_on_q, finding.shortcut_q = relied_on_q, shortcut_q if finding.spuriousness else None


def _distinct(mined: Mined, iid: AnsweredSet, settings: ScoringSettings) -> list[Candidate]:
    """One for each cue and label."""
    merged: dict[object, Candidate] = {}
    for candidate in mined.candidates:
        cue = candidate.cue
        cue = Trigger.of(cue.parts, settings.ordered) if isinstance(cue, Trigger) else cue
        for label in [candidate.label] if candidate.label else _favoured_labels(iid, cue.rows(iid.texts)):
            key = (cue.key if isinstance(cue, Trigger) else cue, label)
            merged.setdefault(key, replace(candidate, cue=cue, label=label, sources=[])).sources += candidate.sources
    return list(merged.values())


def _favoured_labels(iid: AnsweredSet, rows: np.ndarray) -> list[str]:
    """The model's labels for the class that these rows most over-represent."""
    favoured = (iid.by_class(rows) - len(rows) * iid.class_sizes / len(iid.gold)).argmax()
    return [iid.label_map.model_labels[label] for label in np.flatnonzero(iid.class_of == favoured).tolist()]


def _measure(candidate: Candidate, mined: Mined, sets: list[AnsweredSet], settings: ScoringSettings) -> Finding:
    cue, iid = candidate.cue, sets[0]
    label, rows = iid.label_map.model_labels.index(candidate.label), [cue.rows(each.texts) for each in sets]
    spuriousness = evidence.spuriousness(sets, rows, label, settings)
    if spuriousness and not candidate.sources:
        # Its label was picked by these rows' gold labels. That cannot bias the test of reliance, which takes them as
        # given, but this one pays for every class that could have been picked.
        spuriousness = replace(spuriousness, p_value=min(1, spuriousness.p_value * len(iid.class_sizes)))
    sources = [source_excerpt(mined.searched[row]) for row in candidate.sources[:SHOWN]]
    return Finding(
        cue=cue,
        label=iid.label_map.model_labels[label],
        description=cue.describe(len(iid.texts.segments) == 2),
        found_in=len(candidate.sources),
        reliance=evidence.reliance(sets, rows, label, settings),
        spuriousness=spuriousness,
        intervention=candidate.intervention,
        iid=iid.presence(rows[0], label),
        ood=sets[1].presence(rows[1], label) if len(sets) == 2 else None,
        **evidence.poster_scores(sets, rows, label, settings),
        examples=sources + misled_excerpts(sets, rows, cue, label),
    )
