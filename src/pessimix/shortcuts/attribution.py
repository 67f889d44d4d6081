"""Searching rows for the few words that carry a network's answer: attribute it to them, then mask the least."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from pessimix.config.audit import MiningSettings
from pessimix.cues.texts import Row
from pessimix.model.devices import full_precision
from pessimix.model.network import Network
from pessimix.predictors.network import NetworkPredictor
from pessimix.shortcuts.alignment import Aligned, align
from pessimix.shortcuts.cache import cached
from pessimix.shortcuts.candidates import SearchedRow
from pessimix.shortcuts.gradients import Attribution, attribute
from pessimix.shortcuts.reduction import reduce_rows

EXAMPLES_PER_CHUNK = 32  # what an interruption can lose
DIGITS = 5


def search_rows(
    predictor: NetworkPredictor, gold: Mapping[Row, str], settings: MiningSettings, cache: Path | None
) -> list[SearchedRow]:
    """`gold` has the rows to search, each with its label."""
    sample = list(gold)
    rows = [align(predictor.tokenizer, texts, predictor.max_length) for texts in sample]
    context = [predictor.identity, predictor.rule, settings.steps, settings.doublings, settings.tolerance]

    def attribute_some(numbers: list[int]) -> list[Attribution]:
        with _ready_for_gradients(predictor.network):
            return attribute(predictor, [rows[number] for number in numbers], settings)

    stored = cached(cache, "Attributing", context, sample, attribute_some, EXAMPLES_PER_CHUNK)
    attributions = [Attribution(*fields) for fields in stored]

    def reduce_some(numbers: list[int]) -> list[list[int]]:
        labels, scores = [attributions[n].label for n in numbers], [attributions[n].scores for n in numbers]
        aligned = [rows[number] for number in numbers]
        return reduce_rows(predictor.probabilities_of_tokens, predictor.mask_id, aligned, labels, scores, settings)

    context = [context, settings.reduction, settings.max_words]
    kept = cached(cache, "Reducing", context, sample, reduce_some, 4 * EXAMPLES_PER_CHUNK)
    return [
        _searched(texts, gold[texts], row, attribution, words, predictor.labels)
        for texts, row, attribution, words in zip(sample, rows, attributions, kept, strict=True)
    ]


@contextmanager
def _ready_for_gradients(network: Network) -> Iterator[None]:
    """Only the inputs need a gradient. The user's network is left as it was."""
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    network.requires_grad_(False).eval()
    try:
        with full_precision(network):
            yield
    finally:
        for parameter in trained:
            parameter.requires_grad_(True)


def _searched(
    texts: Row, gold: str, row: Aligned, attribution: Attribution, kept: list[int], labels: Sequence[str]
) -> SearchedRow:
    words = [
        (word.segment, word.start, word.end, round(score, DIGITS), number in kept)
        for number, (word, score) in enumerate(zip(row.words, attribution.scores, strict=True))
    ]
    return SearchedRow(texts, gold, labels[attribution.label], words, round(attribution.error, DIGITS))
