"""Edits of an English sentence that keep its words: some change its meaning, and some do not."""

from itertools import combinations

import numpy as np
import regex

DETERMINERS = frozenset(["the", "a", "an", "my", "your", "his", "her", "its", "our", "their"])
CONJUNCTIONS = frozenset(["and", "or", "vs", "versus"])
PREPOSITIONS = frozenset([
    "in", "on", "at", "after", "before", "during", "near", "under", "for", "with", "without", "from", "to", "of", "by",
    "than", "into", "over",
])  # fmt: skip
MOVABLE = frozenset(
    ["in", "on", "at", "after", "before", "during", "near", "without", "because", "when", "if", "while"]
)
FUNCTION_WORDS = DETERMINERS | CONJUNCTIONS | PREPOSITIONS | MOVABLE | {
    "i", "you", "he", "she", "it", "we", "they", "me", "him", "them", "us", "this", "that", "these", "those", "there",
    "what", "which", "who", "how", "why", "where", "is", "are", "was", "were", "be", "been", "am", "do", "does", "did",
    "have", "has", "had", "will", "would", "can", "could", "should", "may", "might", "must", "not", "no", "but", "so",
    "as", "about", "all", "some", "any", "very", "more", "most", "much", "many", "other", "same", "best", "good",
}  # fmt: skip

# Each frame on the left leaves S open, and each on the right asserts it. T is another sentence.
CLAUSE_FRAMES = [
    (["If {S}, {T}", "Unless {S}, {T}", "In case {S}, {T}", "Whether or not {S}, {T}", "If {T}, {S}"],
     ["Because {S}, {T}", "Although {S}, {T}", "Since {S}, {T}", "After {S}, {T}", "While {T}, {S}"]),
    (["Maybe {S}", "Perhaps {S}", "Supposedly {S}", "Possibly {S}", "Allegedly {S}", "Hopefully {S}"],
     ["Certainly {S}", "Clearly {S}", "Of course {S}", "In fact {S}", "Luckily {S}", "Sadly {S}"]),
    (["They hoped that {S}", "She imagined that {S}", "He assumed that {S}", "We thought that {S}", "He claimed {S}"],
     ["They knew that {S}", "She learned that {S}", "He forgot that {S}", "We realised that {S}", "He knew {S}"]),
    (["{S}, or {T}", "{T}, or {S}"], ["{S}, and {T}", "{T}, and {S}", "{T}, but {S}"]),
]  # fmt: skip
NOUN_LINKS = ["near", "behind", "next to", "in front of", "that followed", "that replaced", "that mentioned"]

_ENDING = regex.compile(r"(.*?)(\p{P}*)", regex.DOTALL)


class _Sentence:
    def __init__(self, text: str) -> None:
        parts = [_ENDING.fullmatch(chunk).groups() for chunk in text.split()]
        self.words, self.marks = [word for word, _ in parts], [mark for _, mark in parts]
        self.lower = [word.lower() for word in self.words]

    def is_content(self, place: int) -> bool:
        return 0 <= place < len(self.words) and self.words[place].isalnum() and self.lower[place] not in FUNCTION_WORDS

    def kind(self, place: int) -> str | None:
        """Enough to tell that two words could stand in each other's place."""
        if not self.is_content(place) or not place:
            return None
        if self.words[place][0].isupper() and not self.words[place - 1][:1].isupper():
            return "name"
        before = self.lower[place - 1]
        return "noun" if before in DETERMINERS else "object" if before in PREPOSITIONS else None

    def as_clause(self) -> str:
        """To go inside another sentence: with no full stop, and no capital that only its place gave it."""
        first = self.lower[0] if self.lower[0] in FUNCTION_WORDS - {"i"} else self.words[0]
        return " ".join(map(str.__add__, [first, *self.words[1:]], [*self.marks[:-1], ""]))

    def swapped(self, first: int, second: int) -> str:
        words = list(self.words)
        words[first], words[second] = words[second], words[first]
        return " ".join(map(str.__add__, words, self.marks))


def swap_roles(text: str, generator: np.random.Generator) -> str | None:
    """ "The cat saw the dog" → "The dog saw the cat". None if the text has no two such words."""
    sentence = _Sentence(text)
    pairs = [
        (first, second)
        for first, second in combinations(range(len(sentence.words)), 2)
        if sentence.kind(first) and sentence.kind(second) and sentence.lower[first] != sentence.lower[second]
        and not CONJUNCTIONS.intersection(sentence.lower[first:second])
    ]  # fmt: skip
    alike = [pair for pair in pairs if sentence.kind(pair[0]) == sentence.kind(pair[1])]
    return sentence.swapped(*(alike or pairs)[generator.integers(len(alike or pairs))]) if pairs else None


def keep_meaning(text: str, generator: np.random.Generator) -> str | None:
    """Swap the sides of an "and", or else move a closing phrase to the front, or else drop an article."""
    sentence = _Sentence(text)
    words, lower, marks = sentence.words, sentence.lower, sentence.marks
    places = generator.permutation(len(words)).tolist()
    for place in places:
        if (
            lower[place] in CONJUNCTIONS
            and place > 1
            and sentence.is_content(place - 1)
            and sentence.is_content(place + 1)
        ):
            return sentence.swapped(place - 1, place + 1)
    chunks = list(map(str.__add__, words, marks))
    for place in places:
        if lower[place] in MOVABLE and 2 < place < len(words) - 1 and not any(marks[place:-1]):
            start = lower[0] if lower[0] in FUNCTION_WORDS - {"i"} else words[0]
            phrase = " ".join([words[place].capitalize(), *words[place + 1 :]])
            return " ".join([f"{phrase},", start + marks[0], *chunks[1 : place - 1], words[place - 1] + marks[-1]])
    article = next((place for place in places if place and lower[place] in ("the", "a", "an")), None)
    return None if article is None else " ".join(chunks[:article] + chunks[article + 1 :])


def under_a_clause(text: str, other: str, generator: np.random.Generator) -> tuple[str, str]:
    """ "It rained" → "If it rained, …", which does not imply it, and "Because it rained, …", which does."""
    clauses = {"S": _Sentence(text).as_clause(), "T": _Sentence(other).as_clause()}
    sides = CLAUSE_FRAMES[generator.integers(len(CLAUSE_FRAMES))]
    changed, kept = (str(generator.choice(frames)).format(**clauses) for frames in sides)
    return _as_sentence(changed), _as_sentence(kept)


def under_a_noun(text: str, other: str, generator: np.random.Generator) -> tuple[str, str] | None:
    """ "The cat slept" → "The dog near the cat slept", which does not imply it, and "The cat near the dog slept"."""
    sentence, lender = _Sentence(text), _Sentence(other)
    nouns = [
        word for place, word in enumerate(lender.lower) if lender.kind(place) == "noun" and word not in sentence.lower
    ]
    if not nouns or sentence.lower[0] not in DETERMINERS or not sentence.is_content(1):
        return None
    noun, link = generator.choice(nouns), generator.choice(NOUN_LINKS)
    # The subject ends before the next function word, or else is taken to be one word long.
    end = next((place for place in (2, 3) if place < len(sentence.words) and not sentence.is_content(place)), 2)
    chunks = sentence.as_clause().split()
    changed, kept = ["the", noun, link, *chunks], [*chunks[:end], link, "the", noun, *chunks[end:]]
    return _as_sentence(" ".join(changed)), _as_sentence(" ".join(kept))


def _as_sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."
