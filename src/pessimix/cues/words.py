"""What counts as a word, and when two are the same. Mining, matching, edits and the features all use this.

So does a saved model that subtracts a cue. A change to what matches would change its scores, and needs a migration.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

import regex

Span = tuple[int, int]

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_APOSTROPHES = "'’ʼ＇‘`´"
_APOSTROPHE = f"[{_APOSTROPHES}]"
_LETTER = rf"[^\W_ʼ{UNSPACED}]"
# Zero-width spaces, soft hyphens, variation selectors and marks of direction. Tags stay, as they tell flags apart.
_INVISIBLE = r"[^\P{Default_Ignorable_Code_Point}\U000e0020-\U000e007f]"
_ENDING = rf"{_APOSTROPHE}(?i:s|m|d|re|ve|ll)(?!{_LETTER})"
_NOT = rf"(?:(?<=[nN]){_APOSTROPHE}[tT](?!{_LETTER}))"  # which stays with its word, as "can't" does not hold "can"
HYPHENS = "-‐‑_"
WORD = regex.compile(
    rf"""
    [a-zA-Z]++ (?=[ .,])  # most words, for speed alone
    | (?![ ]) {_INVISIBLE}*+ (?:
        {_LETTER}++ (?:{_INVISIBLE}++ {_LETTER}*+)*+ {_NOT}?
      | {_ENDING}
      | \p{{Emoji_Modifier_Base}} \ufe0f? (?=\p{{Emoji_Modifier}} (?!\u200d))  # apart from its skin tone
      | (?![\s\x1c-\x1f] | (?<={_LETTER}) [{HYPHENS}] {_LETTER}) \X  # a mark, emoji or kanji, but no joining hyphen
    ) {_INVISIBLE}*+
    | {_INVISIBLE}++
    """,
    regex.VERBOSE,
)
_UNWRITTEN = regex.compile(
    rf"""
    (?!\u200d\p{{Extended_Pictographic}}) {_INVISIBLE}
    | [\u0640\u064b-\u0652\u0670\u05b0-\u05bd\u05c1\u05c2]  # the stretching and vowel marks of Arabic and Hebrew
    """,
    regex.VERBOSE,
)
_DOT_OF_I = regex.compile("(?<=i)\u0307+")  # which case folding leaves of İ
_GREEK_ACCENT = regex.compile(r"(?<=\p{Greek}\p{Mn}*)\u0301")
_PLAIN = str.maketrans(dict.fromkeys(_APOSTROPHES, "'"))
_PREFIX = regex.compile(rf"(?r)(?<!{_LETTER})(?:[#@＃]|({_LETTER}+){_APOSTROPHE})")
_SUFFIX = regex.compile(rf"{_ENDING}|\p{{Emoji_Modifier}}|{_APOSTROPHE}({_LETTER}+)")
_OPENING_QUOTE = regex.compile(rf"(?<!{_LETTER})['‘]")


def words(text: str) -> list[str]:
    """In "Women's anti-war" they are `women`, `'s`, `anti` and `war`."""
    return (
        WORD.findall(text.lower()) if text.isascii() and "`" not in text else list(map(normalize, WORD.findall(text)))
    )


@lru_cache(maxsize=2**16)
def normalize(word: str) -> str:
    """The one spelling that stands for all those of a word."""
    if len(word) > 1 or word in "’ʼ＇":
        word = word.translate(_PLAIN)
    # Full-width and bold letters are letters, but "…" is not three full stops.
    forms = [_folded(unicodedata.normalize("NFKC", word))] if regex.search(r"[\p{L}\p{Nd}]", word) else []
    return next((form for form in [*forms, _folded(word)] if WORD.findall(form) == [form]), word.lower())


def _folded(word: str) -> str:
    written = unicodedata.normalize("NFD", _UNWRITTEN.sub("", word)).casefold()
    return unicodedata.normalize("NFC", _DOT_OF_I.sub("", written))


def spellings(phrase: str) -> list[tuple[str, ...]]:
    """Its words, and those of its other letter cases where they differ: Turkish writes I for ı, and Greek no accent."""
    forms = [phrase]
    if not phrase.isascii():
        small = phrase.replace("I", "ı") if "ı" in phrase else phrase
        forms += [small, small.title(), _GREEK_ACCENT.sub("", unicodedata.normalize("NFD", phrase.upper()))]
    return list(dict.fromkeys(tuple(words(form)) for form in forms))


def starting_with(prefix: str, vocabulary: Sequence[str]) -> Sequence[str]:
    """Of some sorted words."""
    return vocabulary[bisect_left(vocabulary, prefix) : bisect_left(vocabulary, prefix + "\U0010ffff")]


def word_spans(text: str) -> list[Span]:
    """Where each word starts and ends in the text as it was written."""
    return [found.span() for found in WORD.finditer(text)]


def occurrences(text: str, wanted: Iterable[str]) -> list[Span]:
    """The spans at which any of these words or phrases stands in the text, each with what clings to it."""
    spans, phrases = word_spans(text), _by_first_word(tuple(wanted))
    found = [normalize(text[start:end]) for start, end in spans]
    return sorted(
        _with_affixes(text, spans[place][0], spans[place + len(parts) - 1][1])
        for place, word in enumerate(found)
        for parts in phrases.get(word, ())
        if tuple(found[place : place + len(parts)]) == parts
    )


def _with_affixes(text: str, start: int, end: int) -> Span:
    """With the "#", "l'", "'s" or skin tone that would be left behind, and show a model where the word was."""
    before = _PREFIX.match(text, 0, start) if text[start].isalnum() else None
    after = _SUFFIX.match(text, end)
    length = end - start  # "l'" belongs to "islam", but the longer "'islam" does not belong to "l"
    if after and len(after[1] or "") <= length:
        end = after.end()
    elif not after and text[end - 1 : end + 1].lower() in ("s'", "s’") and not _OPENING_QUOTE.search(text, 0, start):
        end += 1
    return before.start() if before and len(before[1] or "") <= length else start, end


@lru_cache(maxsize=256)  # a list of hundreds of words is looked for in row after row
def _by_first_word(phrases: tuple[str, ...]) -> dict[str, set[tuple[str, ...]]]:
    table: dict[str, set[tuple[str, ...]]] = {}
    for parts in (parts for phrase in phrases for parts in spellings(phrase) if parts):
        table.setdefault(parts[0], set()).add(parts)
    return table


def first_words(text: str, count: int) -> str:
    """The text up to the end of that many words."""
    past = next(islice(WORD.finditer(text), count, None), None) if len(text) > count else None
    return text[: past.start()] if past else text
