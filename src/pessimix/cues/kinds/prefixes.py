"""`prefixes`: any word that starts in one of some ways, for languages that inflect."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.edits import Addition, joined
from pessimix.cues.entry import TEXT_COLUMNS, Entry, inside
from pessimix.cues.kinds.any_word import AnyWord
from pessimix.cues.texts import Texts
from pessimix.cues.words import Span, occurrences, spellings, starting_with, words

MOST_FORMS = 5  # of a prefix, that are inserted


@dataclass(frozen=True)
class Prefixes(Cue):
    """In one segment, or with None in either. Of a phrase, only the last word may go on."""

    KEYS = ("prefixes", "in")

    prefixes: tuple[str, ...]
    segment: int | None = None
    forms: dict[str, list[str]] = field(default_factory=dict, compare=False, repr=False)  # her rows', commonest first

    def rows(self, texts: Texts) -> np.ndarray:
        found = [rows for prefix in self.prefixes for _, rows in self._found(prefix, texts)]
        return np.unique(np.concatenate([np.empty(0, int), *found]))

    def fitted_to(self, texts: Texts) -> Cue:
        def forms(prefix: str) -> list[str]:
            counts = Counter[str]()
            for form, rows in self._found(prefix, texts):
                counts[form] += len(rows)
            return [form for form, _ in (+counts).most_common()] or self.forms.get(prefix, [])

        return replace(self, forms={prefix: forms(prefix) for prefix in self.prefixes})

    def members(self) -> list[Cue]:
        return [replace(self, prefixes=(prefix,)) for prefix in self.prefixes] if len(self.prefixes) > 1 else []

    def phrases(self, segment: int) -> Sequence[str]:
        return self.prefixes if self.segment in (None, segment) else ()

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        forms = (form for prefix in self.prefixes for form in (prefix, *self.forms.get(prefix, ())))
        return frozenset(word for form in forms for word in words(form))

    def spans(self, text: str, segment: int) -> list[Span]:
        known = sorted(set(words(text)))
        return occurrences(text, [form for prefix in self.phrases(segment) for form in _completed(prefix, known)])

    def additions(self, segments: int) -> list[Addition]:
        return [
            [(segment, form)]
            for segment in range(segments)
            for prefix in self.phrases(segment)
            for form in self.forms.get(prefix, [])[:MOST_FORMS] or [prefix]
        ]

    def describe(self, pairs: bool) -> str:
        return f"a word that starts with {AnyWord(self.prefixes, self.segment).describe(pairs)}"

    def entry(self, columns: Sequence[str] = TEXT_COLUMNS) -> dict[str, Any]:
        return {"prefixes": list(self.prefixes), **inside(self.segment, columns)}

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        prefixes = [prefix.rstrip("*-… ") for prefix in entry.phrases("prefixes")]
        if not all(map(words, prefixes)):
            raise ValueError("prefixes: each needs at least 1 letter")
        return cls(AnyWord.of(prefixes).words, entry.segment())

    def _found(self, prefix: str, texts: Texts) -> Iterable[tuple[str, np.ndarray]]:
        for segment, index in enumerate(texts.indexes):
            if self.segment in (None, segment):
                yield from ((form, index.rows(form)) for form in _completed(prefix, index.vocabulary))


def _completed(prefix: str, vocabulary: Sequence[str]) -> list[str]:
    """The prefix, carried on to each word of a sorted vocabulary that it could become."""
    forms = (joined([*lead, word]) for *lead, last in spellings(prefix) for word in starting_with(last, vocabulary))
    return list(dict.fromkeys(forms))
