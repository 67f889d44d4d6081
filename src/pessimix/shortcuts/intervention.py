"""Masking a trigger in held-out rows, against masking as many other words."""

import random
from collections.abc import Sequence

import numpy as np

from pessimix.cues.kinds import Trigger
from pessimix.cues.words import occurrences
from pessimix.files import fingerprint
from pessimix.predictors.network import NetworkPredictor
from pessimix.shortcuts.alignment import Aligned, align, pack
from pessimix.shortcuts.findings import Intervention
from pessimix.shortcuts.statistics import mean_interval

MIN_ROWS = 10


def intervene(
    predictor: NetworkPredictor, trigger: Trigger, label: int, rows: Sequence[Sequence[str]], seed: int
) -> Intervention | None:
    """How far the label's probability falls under each masking. None if too few rows allow both."""
    inputs: list[Aligned] = []
    for texts in rows:
        row = align(predictor.tokenizer, texts, predictor.max_length)
        inside, control = choose_words(row, texts, trigger, random.Random(fingerprint([seed, texts])))
        if inside and len(control) == len(inside):
            inputs += [row, row.masked(inside, predictor.mask_id), row.masked(control, predictor.mask_id)]
    if len(inputs) < 3 * MIN_ROWS:
        return None
    whole, without_trigger, without_others = predictor.probabilities_of_tokens(pack(inputs))[:, label].reshape(-1, 3).T
    effects = without_others - without_trigger
    drops = float(np.mean(whole - without_trigger)), float(np.mean(whole - without_others))
    return Intervention(len(whole), *drops, float(effects.mean()), mean_interval(effects))


def choose_words(
    row: Aligned, texts: Sequence[str], trigger: Trigger, generator: random.Random
) -> tuple[list[int], list[int]]:
    """Every occurrence of the trigger's words, and as many others, from the same segments where possible."""
    spans = [occurrences(text, list(part)) for text, part in zip(texts, trigger.parts, strict=False)]
    inside = [
        number
        for number, word in enumerate(row.words)
        if any(start < word.end and word.start < end for start, end in spans[word.segment])
    ]
    others = [number for number in range(len(row.words)) if number not in inside]
    generator.shuffle(others)
    others.sort(key=lambda number: not trigger.parts[row.words[number].segment])
    return inside, others[: len(inside)]
