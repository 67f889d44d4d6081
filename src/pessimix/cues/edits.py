"""Putting words into a text and taking them out, with the rest left as it was written."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from pessimix.cues.texts import Row
from pessimix.cues.words import HYPHENS, Span, first_words, word_spans, words

Addition = list[tuple[int, str]]  # phrases, each with the segment that it goes in

# Models read only the start of a long text, so that is where a word must go to be seen.
INSERTED_WITHIN = 40  # words


def joined(phrases: Iterable[str]) -> str:
    """Side by side, with a space only where one is needed to keep the words apart."""
    text = ""
    for phrase in filter(None, phrases):
        unspaced = text[-1:].isalpha() and phrase[0].isalpha() and len(words(text[-1] + phrase[0])) == 2
        text += phrase if unspaced or not text else f" {phrase}"
    return text


def add(row: Row, addition: Addition, random: Callable[[], float]) -> Row:
    """Each phrase at a random place in its text, and in the order given, which a cue may ask for.

    `random` gives numbers from 0 up to 1, which run from before a text's first word to after its last.
    """
    texts = list(row)
    for segment in dict.fromkeys(segment for segment, _ in addition):
        text, phrases = row[segment], [phrase for place, phrase in addition if place == segment]
        places = _places(text)
        cuts = sorted(places[int(random() * len(places))] for _ in phrases)
        pieces = [text[: cuts[0]].rstrip()]
        for phrase, (start, end) in zip(phrases, pairwise([*cuts, None]), strict=True):
            pieces += [phrase, text[start:end].lstrip() if end is None else text[start:end].strip()]
        texts[segment] = joined(pieces)
    return tuple(texts)


def _places(text: str) -> list[int]:
    head = first_words(text, INSERTED_WITHIN + 1)
    starts = [start for start, _ in word_spans(head)]
    # Not inside "e-mail" or before a full stop, unless the script has no spaces to go by.
    places = [start for start in starts if not start or text[start - 1].isspace()] if " " in head.strip() else starts
    return places if len(starts) > INSERTED_WITHIN and places else [*places, len(head)]


def rewrite(text: str, spans: Sequence[Span], new: str = "") -> str:
    """The text with `new`, or nothing, in place of each of these sorted spans. Spans that overlap count as one."""
    result, done = "", 0
    for start, end in spans:
        if start >= done:
            result += text[done:start] + new
        done = max(done, end)
        if new:
            continue
        # Leave no loose hyphen, no double space and no space before a full stop, which would show where the word was.
        if _joins(text, done):
            done += 1
        elif _joins(text, start - 1) and result.endswith(text[start - 1]):
            result = result[:-1]
        if text[done : done + 1] in ("", " ", *".,;:!?"):
            result = result.rstrip(" ")
        elif text[start:end] != text[start:end].strip() and result[-1:].strip():
            result += " "  # a pattern took the space that kept two words apart
    return (result + text[done:]).strip() if spans else text


def _joins(text: str, place: int) -> bool:
    return 0 < place < len(text) - 1 and text[place] in HYPHENS and (text[place - 1] + text[place + 1]).isalnum()
