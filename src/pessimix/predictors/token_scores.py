"""Each label's probability, from the log probabilities of a reply's tokens and of their likeliest rivals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pessimix.predictors.replies import bare

Token = Mapping[str, Any]  # as the API gives it: token, bytes, logprob and top_logprobs
LAST_TOKENS = 64  # the label is among these, however long the model thought first
LEAST = 1e-9  # a rounded probability of 1 leaves nothing, and a rival's log odds must be finite
SENTENCE_STARTS = {"i", "a", "an", "as", "it", "the", "this"}  # which begin a remark far oftener than a label


def label_probabilities(tokens: Sequence[Token], labels: Sequence[str], chosen: int) -> list[float] | None:
    """Given that the reply is a label. None if the tokens do not spell the chosen one.

    Only one reply was written, so a rival token counts for the labels that it could begin, in equal shares. The reply
    is followed for as long as several labels begin alike.
    """
    names, tokens = list(map(bare, labels)), tokens[-LAST_TOKENS:]
    starts = [n for n in range(len(tokens)) if _text(tokens[n:]).startswith(names[chosen])]
    if not starts:
        return None
    mass, reach, written = np.zeros(len(names)), 1.0, list[Token]()
    possible = list(range(len(names)))
    for token in tokens[starts[-1] :]:
        rivals = [each for each in token.get("top_logprobs") or () if _bytes(each) != _bytes(token)]
        following = _begun(_text([*written, token]), names, possible) or [chosen]
        unlisted = set(possible) - set(following)
        for rival in rivals:
            text = _text([*written, rival])
            whole = [number for number in possible if names[number] == text]
            would_end = text == _text(written)  # as after a full stop
            begun = whole if would_end or text in SENTENCE_STARTS else _begun(text, names, possible)
            mass[begun] += reach * _probability(rival) / max(len(begun), 1)
            unlisted -= set(begun)
        # A label outside the list has no more than the last one in it, nor than its share of what the list leaves.
        listed = list(map(_probability, [token, *rivals]))
        mass[list(unlisted)] += reach * min(min(listed), max(1 - sum(listed), 0) / max(len(unlisted), 1))
        reach, written, possible = reach * _probability(token), [*written, token], following
        if len(possible) == 1:
            break
    mass[chosen] += reach
    if not reach > 0:  # the API's mark for a token outside the list, or no number at all
        return None
    mass = np.maximum(mass / mass.sum(), LEAST)
    return (mass / mass.sum()).tolist()


def _begun(text: str, names: Sequence[str], among: Sequence[int]) -> list[int]:
    return [number for number in among if names[number].startswith(text)]


def _probability(token: Token) -> float:
    return math.exp(min(token["logprob"], 0))


def _bytes(token: Token) -> bytes:
    """A letter of some scripts takes several tokens, which only their bytes tell apart."""
    return bytes(token["bytes"]) if token.get("bytes") else token["token"].encode(errors="ignore")


def _text(tokens: Sequence[Token]) -> str:
    return bare(b"".join(map(_bytes, tokens)).decode(errors="ignore"))
