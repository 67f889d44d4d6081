"""Masking a trigger in held-out rows, against masking as many other words."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from pessimix.files import fingerprint
from pessimix.shortcuts.alignment import Aligned, align, pack
from pessimix.shortcuts.matching import Trigger
from pessimix.shortcuts.statistics import mean_interval
from pessimix.shortcuts.subject import Subject
from pessimix.text.words import occurrences

MIN_ROWS = 10


def intervene(
    subject: Subject, trigger: Trigger, label: int, rows: Sequence[Sequence[str]], seed: int
) -> dict[str, Any] | None:
    """How far the label's probability falls under each masking. None if too few rows allow both."""
    inputs: list[Aligned] = []
    for texts in rows:
        row = align(subject.tokenizer, texts, subject.max_length)
        inside, control = choose_words(row, texts, trigger, random.Random(fingerprint([seed, texts])))
        if inside and len(control) == len(inside):
            inputs += [row, row.masked(inside, subject.mask_id), row.masked(control, subject.mask_id)]
    if len(inputs) < 3 * MIN_ROWS:
        return None
    whole, without_trigger, without_others = subject.probabilities(pack(inputs))[:, label].reshape(-1, 3).T
    effects = without_others - without_trigger
    return {
        "rows": len(whole),
        "trigger_drop": float(np.mean(whole - without_trigger)),
        "control_drop": float(np.mean(whole - without_others)),
        "effect": float(effects.mean()),
        "interval": mean_interval(effects),
    }


def choose_words(
    row: Aligned, texts: Sequence[str], trigger: Trigger, generator: random.Random
) -> tuple[list[int], list[int]]:
    """Every occurrence of the trigger's words, and as many others, from the same segments where possible."""
    spans = [occurrences(text, list(part)) for text, part in zip(texts, trigger, strict=False)]
    inside = [
        number
        for number, word in enumerate(row.words)
        if any(start < word.end and word.start < end for start, end in spans[word.segment])
    ]
    others = [number for number in range(len(row.words)) if number not in inside]
    generator.shuffle(others)
    others.sort(key=lambda number: not trigger[row.words[number].segment])
    return inside, others[: len(inside)]
