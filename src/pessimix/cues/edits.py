"""Putting words into a text and taking them out, with the rest left as it was written."""

from collections.abc import Iterable, Sequence

from pessimix.cues.words import first_words, occurrences, word_spans, words

Span = tuple[int, int]

# Models read only the start of a long text, so that is where a word must go to be seen.
INSERTED_WITHIN = 40  # words


def joined(phrases: Iterable[str]) -> str:
    """Side by side, with a space only where one is needed to keep the words apart."""
    text = ""
    for phrase in filter(None, phrases):
        unspaced = text[-1:].isalpha() and phrase[0].isalpha() and len(words(text[-1] + phrase[0])) == 2
        text += phrase if unspaced or not text else f" {phrase}"
    return text


def insert(text: str, phrase: str, position: float) -> str:
    """Before one of the text's words, or at its end. `position` runs from 0 up to 1."""
    head = first_words(text, INSERTED_WITHIN)
    starts = [start for start, _ in word_spans(head)]
    # Not inside "e-mail" or before a full stop, unless the script has no spaces to go by.
    places = [start for start in starts if not start or text[start - 1].isspace()] if " " in head.strip() else starts
    places.append(len(head))
    place = places[int(position * len(places))]
    return joined([text[:place].rstrip(), phrase, text[place:].lstrip()])


def rewrite(text: str, spans: Sequence[Span], new: str = "") -> str:
    """The text with `new`, or nothing, in place of each of these sorted spans. Spans that overlap count as one."""
    result, done = "", 0
    for start, end in spans:
        if start >= done:
            result += text[done:start] + new
        done = max(done, end)
        # Leave no double space and no space before a full stop, which would show a model where the word was.
        if not new and text[done : done + 1] in ("", " ", *".,;:!?"):
            result = result.rstrip(" ")
    return (result + text[done:]).strip() if spans else text


def delete(text: str, phrases: Iterable[str]) -> str:
    return rewrite(text, occurrences(text, phrases))
