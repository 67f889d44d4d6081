"""Judging the mined candidates from saved predictions, with no model loaded."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.stats import false_discovery_control

from pessimix.config.audit import ScoringSettings
from pessimix.shortcuts.corpus import Corpus, Tally
from pessimix.shortcuts.evidence import measure
from pessimix.shortcuts.excerpts import SHOWN, misled_examples, source_example
from pessimix.shortcuts.findings import VERDICTS, Audit, Finding, explain, harm
from pessimix.shortcuts.matching import match, trigger_key
from pessimix.shortcuts.mined import Mined
from pessimix.text.features import Feature, measures

__all__ = ["Audit", "Corpus", "score"]


def score(mined: Mined, iid: Corpus, ood: Corpus | None, settings: ScoringSettings) -> Audit:
    # The tests are fair only on rows that did not suggest the pattern.
    seen = {tuple(example["texts"]) for example in mined.examples}
    corpora = [corpus.without(seen) for corpus in (iid, ood) if corpus is not None]
    tallies = [Tally(corpus, mined.labels, mined.rule) for corpus in corpora]
    patterns, features = _patterns(mined, tallies, settings), _features(mined, tallies, settings)
    decide(patterns + features, ood is not None, settings)
    for finding in patterns + features:
        finding["meaning"] = explain(finding)
    patterns.sort(key=_rank)
    features.sort(key=_rank)
    errors = np.array([example["completeness_error"] for example in mined.examples])
    summary = {
        "rule": mined.rule,
        "iid": tallies[0].summary(),
        "ood": None if ood is None else tallies[1].summary(),
        "examples": len(mined.examples),
        "examples_without_trigger": sum(not example["trigger"] for example in mined.examples),
        "completeness_error": {
            "median": float(np.median(errors)),
            "largest": float(errors.max()),
            "over_tolerance": int((errors > mined.settings["tolerance"]).sum()),
        },
        "mining": mined.settings,
        "scoring": asdict(settings),
    }
    examples = {"patterns": [p.pop("examples") for p in patterns], "features": [f.pop("examples") for f in features]}
    return Audit(patterns, features, summary, examples)


def decide(findings: list[Finding], has_ood: bool, settings: ScoringSettings) -> None:
    """Add the verdicts, with Benjamini-Hochberg over all candidates. One that could not be tested has p = 1."""
    relies, spurious = (
        np.array([finding[test]["p_value"] if finding[test] else 1.0 for finding in findings])
        for test in ("reliance", "spuriousness")
    )
    # A shortcut needs both claims, so its p-value is the larger of the two.
    q_values = false_discovery_control(relies), false_discovery_control(np.maximum(relies, spurious))
    for finding, relied_on_q, shortcut_q in zip(findings, *(q.tolist() for q in q_values), strict=True):
        level = settings.false_discovery_rate
        relied_on = relied_on_q <= level and finding["reliance"]["pull"] >= settings.min_pull
        shortcut = relied_on and shortcut_q <= level
        unflagged = "no evidence" if finding["reliance"] else "undecided"
        finding.update(
            relied_on=relied_on,
            shortcut=shortcut if has_ood else None,
            verdict="shortcut" if shortcut else "relied on" if relied_on else unflagged,
            relied_on_q=relied_on_q if finding["reliance"] else None,
            shortcut_q=shortcut_q if finding["reliance"] and finding["spuriousness"] else None,
        )


def _patterns(mined: Mined, tallies: list[Tally], settings: ScoringSettings) -> list[Finding]:
    sources = defaultdict(list)
    for example in mined.examples:
        if example["trigger"]:
            sources[trigger_key(example["trigger"], settings.ordered), example["label"]].append(example)
    interventions = {(trigger_key(i["trigger"]), i["label"]): i["result"] for i in mined.interventions}
    matches = [match([key for key, _ in sources], tally.segments, settings.ordered) for tally in tallies]
    patterns = []
    for ((key, label), examples), *rows in zip(sources.items(), *matches, strict=True):
        trigger = [part if settings.ordered else list(dict.fromkeys(part)) for part in examples[0]["trigger"]]
        number = mined.labels.index(label)
        patterns.append(
            {
                "trigger": trigger,
                "label": label,
                "description": _describe(trigger, len(tallies[0].segments) == 2),
                "found_in": len(examples),
                **measure(tallies, rows, number, settings),
                "intervention": interventions.get((trigger_key(key), label)),
                "examples": [source_example(example) for example in examples[:SHOWN]]
                + misled_examples(tallies, rows, number, label, trigger),
            }
        )
    return patterns


def _features(mined: Mined, tallies: list[Tally], settings: ScoringSettings) -> list[Finding]:
    iid = tallies[0]
    measured = [measures(tally.segments) for tally in tallies] if mined.features else []
    findings = []
    for entry in mined.features:
        feature = Feature(**entry["definition"])
        rows = [np.flatnonzero(feature.holds(values)) for values in measured]
        favoured = iid.classes.index(entry["gold"]) if entry["gold"] in iid.classes else -1
        findings += [
            {
                "feature": feature.name,
                "label": mined.labels[number],
                "description": feature.description,
                "definition": entry["definition"],
                **measure(tallies, rows, number, settings),
                "examples": misled_examples(tallies, rows, number, mined.labels[number], [[], []]),
            }
            for number in np.flatnonzero(iid.class_of == favoured).tolist()
        ]
    return findings


def _describe(trigger: list[list[str]], pairs: bool) -> str:
    places = (" in the first text", " in the second text") if pairs else ("", "")
    parts = zip(trigger, places, strict=True)
    return " and ".join(" + ".join(f"“{word}”" for word in part) + place for part, place in parts if part)


def _rank(finding: Finding) -> tuple[Any, ...]:
    verdict = VERDICTS.index(finding["verdict"])
    return verdict, -harm(finding), -finding["support"], finding["description"], finding["label"]
