"""Finding candidate patterns in a model's in-distribution behaviour (Haraguchi et al., steps 1 and 2)."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pessimix.config.audit import MiningSettings
from pessimix.errors import PessimixError
from pessimix.files import fingerprint
from pessimix.shortcuts.alignment import Aligned, align
from pessimix.shortcuts.attribution import Attribution, attribute
from pessimix.shortcuts.cache import remembered
from pessimix.shortcuts.intervention import MIN_ROWS, intervene
from pessimix.shortcuts.matching import match, trigger_key
from pessimix.shortcuts.mined import Mined
from pessimix.shortcuts.reduction import reduce_rows
from pessimix.shortcuts.subject import Subject
from pessimix.text.features import define_features, measures
from pessimix.text.words import normalize, segments_of

__all__ = ["Mined", "mine"]

EXAMPLES_PER_CHUNK = 32  # what an interruption can lose
DIGITS = 5

Texts = tuple[str, ...]


def mine(
    subject: Subject,
    table: pd.DataFrame,
    held_out: pd.DataFrame,
    settings: MiningSettings,
    cache: Path | None = None,
) -> Mined:
    """Patterns come from a sample of `table`, and the intervention is measured on `held_out`."""
    if table.empty:
        raise PessimixError("There are no rows to find patterns in. Give more in-distribution rows.")
    rule = settings.rule or subject.rule
    # The discount reads the text, where gradients and masked tokens cannot reach it. So `budgeted` is
    # tested on the candidates of the network under it, and has no intervention.
    subject = replace(subject, rule="mixture" if rule == "budgeted" else rule)
    gold = dict(zip(zip(*segments_of(table), strict=True), table["label"], strict=True))
    sample = shuffled(gold, settings.seed)[: settings.examples]
    rows = {texts: align(subject.tokenizer, texts, subject.max_length) for texts in sample}
    model = [subject.identity, subject.rule]
    context = [model, settings.steps, settings.doublings, settings.tolerance]

    def attribute_some(some: list[Texts]) -> list[Attribution]:
        return attribute(subject, [rows[texts] for texts in some], settings)

    stored = remembered(cache, "Attributing", context, sample, attribute_some, EXAMPLES_PER_CHUNK)
    attributions = {texts: Attribution(*fields) for texts, fields in zip(sample, stored, strict=True)}

    def reduce_some(some: list[Texts]) -> list[list[int]]:
        labels, scores = [attributions[t].label for t in some], [attributions[t].scores for t in some]
        aligned = [rows[texts] for texts in some]
        return reduce_rows(subject.probabilities, subject.mask_id, aligned, labels, scores, settings)

    context = [context, settings.reduction, settings.max_words]
    kept = remembered(cache, "Reducing", context, sample, reduce_some, 4 * EXAMPLES_PER_CHUNK)
    examples = [
        _example(texts, rows[texts], attributions[texts], words, subject.labels) | {"gold": gold[texts]}
        for texts, words in zip(sample, kept, strict=True)
    ]
    interventions = [] if rule == "budgeted" else _interventions(subject, examples, held_out, settings, cache)
    return Mined(subject.labels, rule, examples, interventions, _features(table), asdict(settings))


def shuffled(rows: Iterable[Texts], seed: int) -> list[Texts]:
    """Ordered by hash, so that a larger sample begins with the smaller one, whose results are in the cache."""
    return sorted(rows, key=lambda texts: fingerprint([seed, texts]))


def _example(
    texts: Texts, row: Aligned, attribution: Attribution, kept: list[int], labels: Sequence[str]
) -> dict[str, Any]:
    trigger: list[list[str]] = [[], []]
    for segment, start, end in (row.words[number] for number in kept):
        trigger[segment].append(normalize(texts[segment][start:end]))
    return {
        "texts": list(texts),
        "label": labels[attribution.label],
        "trigger": trigger if kept else None,
        "words": [
            [*word, round(score, DIGITS), number in kept]
            for number, (word, score) in enumerate(zip(row.words, attribution.scores, strict=True))
        ],
        "completeness_error": round(attribution.error, DIGITS),
        "steps": attribution.steps,
    }


def _interventions(
    subject: Subject,
    examples: list[dict[str, Any]],
    held_out: pd.DataFrame,
    settings: MiningSettings,
    cache: Path | None,
) -> list[dict[str, Any]]:
    patterns = sorted({(trigger_key(e["trigger"]), e["label"]) for e in examples if e["trigger"]})
    segments = segments_of(held_out)
    jobs = []
    for (trigger, label), rows in zip(patterns, match([t for t, _ in patterns], segments), strict=True):
        chosen = np.random.default_rng(settings.seed).permutation(rows)[: settings.intervention_rows]
        if len(chosen) >= MIN_ROWS:
            jobs.append((trigger, label, [[texts[row] for texts in segments] for row in chosen]))

    def run(some: list[Any]) -> list[dict[str, Any]]:
        return [
            {
                "trigger": trigger,
                "label": label,
                "result": intervene(subject, trigger, subject.labels.index(label), rows, settings.seed),
            }
            for trigger, label, rows in some
        ]

    return remembered(cache, "Masking triggers", [subject.identity, subject.rule, settings.seed], jobs, run, 4)


def _features(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Each feature with the label that it most over-represents, chosen here so that no tested row has a say."""
    measured = measures(segments_of(table))
    indicators = pd.get_dummies(table["label"])
    return [
        {
            "definition": asdict(feature),
            "gold": (indicators[feature.holds(measured)].mean() - indicators.mean()).idxmax(),
        }
        for feature in define_features(measured)
    ]
