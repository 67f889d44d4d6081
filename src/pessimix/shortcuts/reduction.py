"""Masking a row's words from the least important up, to find the few that carry its prediction.

`reference`, as in the authors' code, keeps the most masked input that still has the prediction. `poster` keeps what is
left just before the prediction first changes. Where the fully masked input already gives the label, the kept words must
also make it more probable.
"""

from collections.abc import Callable, Generator, Sequence

import numpy as np

from pessimix.config.audit import MiningSettings
from pessimix.model.tokens import TokenRows
from pessimix.shortcuts.alignment import Aligned, pack

# Yields how many of the best words to keep, is sent the probabilities of that input, and returns the answer.
Search = Generator[int, np.ndarray, int]


def search(words: int, label: int, settings: MiningSettings) -> Search:
    """How many words the candidate has, or 0 if there is none.

    The prediction is not monotone in the masking, so counts are tried one by one.
    """
    blank = yield 0

    def holds(probabilities: np.ndarray) -> bool:
        # If the blank input already gives the label, keeping it proves nothing: the words must add to it.
        adds = blank.argmax() != label or probabilities[label] > blank[label]
        return bool(probabilities.argmax() == label and adds)

    if settings.reduction == "reference":  # the most masked input that has the prediction
        for kept in range(1, min(words, settings.max_words) + 1):
            if holds((yield kept)):
                return kept
        return 0
    # What is left before the prediction first changes. A change above max_words means no candidate,
    # and is likeliest where few words are left, so those counts are tried first.
    for kept in range(settings.max_words, words + 1):
        if not holds((yield kept)):
            return 0
    for kept in range(min(words, settings.max_words - 1), 0, -1):
        if not holds((yield kept)):
            return kept + 1 if kept < words else 0
    return min(words, 1)


def reduce_rows(
    probabilities: Callable[[TokenRows], np.ndarray],
    mask_id: int,
    rows: Sequence[Aligned],
    labels: Sequence[int],
    scores: Sequence[Sequence[float]],
    settings: MiningSettings,
) -> list[list[int]]:
    """The numbers of the words that each row keeps. All searches advance together, one batch a round."""
    rankings = [np.argsort(np.negative(row), kind="stable").tolist() for row in scores]
    searches = [search(len(row.words), label, settings) for row, label in zip(rows, labels, strict=True)]
    asking = {row: next(found) for row, found in enumerate(searches)}
    kept_words: list[list[int]] = [[] for _ in rows]
    while asking:
        masked = [rows[row].masked(rankings[row][kept:], mask_id) for row, kept in asking.items()]
        for row, answer in zip(list(asking), probabilities(pack(masked)), strict=True):
            try:
                asking[row] = searches[row].send(answer)
            except StopIteration as stop:
                kept_words[row] = sorted(rankings[row][: stop.value])
                del asking[row]
    return kept_words
