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
