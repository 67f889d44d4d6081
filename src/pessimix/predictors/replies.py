"""Reading a reply in words as a label. Whatever could mean anything else is no answer."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from pessimix.data.labels import label_key
from pessimix.predictors.base import Answers

EMPTY = "(an empty reply)"
REPLY_CHARACTERS = 300  # as many as are kept to show
OPENING = " \"'`*_“”„‘’«»「」([<"
CLOSING = " \"'`*_“”‘’«»「」)]>.!。"  # no question mark, which is a doubt
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_CODE_FENCE = re.compile(r"\A```\w*\n(.*)```\Z", re.DOTALL)


def label_of(reply: Any, labels: Sequence[str]) -> int | None:
    """The number of the label that is the whole reply, but for its case, quotes, emphasis and full stop.

    It may follow a reasoning model's thoughts, and be the one value of a JSON object.
    """
    text = _CODE_FENCE.sub(r"\1", _THOUGHTS.sub("", str(reply)).strip())
    with suppress(ValueError, AttributeError, RecursionError):
        (text,) = json.loads(text).values()
    if reply is None or text is None:  # which is not the label "none"
        return None
    for spell, numbers in _spellings(tuple(labels)):
        if found := numbers.get(spell(text)):
            return found[0] if len(found) == 1 else None
    return None


def bare(text: Any) -> str:
    """As labels and replies are compared when they differ as written."""
    return label_key(text).lstrip(OPENING).rstrip(CLOSING).replace("_", " ")


@lru_cache(maxsize=8)
def _spellings(labels: tuple[str, ...]) -> list[tuple[Any, dict[str, list[int]]]]:
    return [
        (spell, {key: [n for n, each in enumerate(labels) if spell(each) == key] for key in map(spell, labels) if key})
        for spell in (label_key, bare)
    ]


def shown(reply: Any) -> str:
    return ("" if reply is None else str(reply)).strip()[:REPLY_CHARACTERS] or EMPTY


def read_replies(replies: Iterable[Any], labels: Sequence[str]) -> Answers:
    """Those of a model that answers each row in words."""
    read = [(label_of(reply, labels), reply) for reply in replies]
    chosen = np.array([len(labels) if number is None else number for number, _ in read], int)
    others = {row: shown(reply) for row, (number, reply) in enumerate(read) if number is None}
    return Answers(chosen, None, np.zeros(len(chosen), bool), replies=others)
