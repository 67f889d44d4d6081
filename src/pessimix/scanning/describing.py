"""A tested candidate as its user reads it: a sentence, its counts, whether it can be repaired, and examples."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.kinds import AnyWord
from pessimix.cues.texts import Texts
from pessimix.names import distinct_names, shorten
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.links import Link
from pessimix.scanning.ranking import Tested, rows_among
from pessimix.scanning.sample import cross_counts
from pessimix.scanning.suspects import Example, Suspect

ENOUGH_ROWS = 20  # against a link, for weights to rest on
EXAMPLES_A_SIDE, ROWS_TRIED, VALUES_NAMED, WORDS_NAMED, VALUES_COUNTED = 2, 50, 3, 5, 20
CONTEXT, MOST_MARKS = 50, 2  # characters on each side of a mark


def described(tested: Sequence[Tested], texts: Texts, gold: np.ndarray) -> list[Suspect]:
    names = distinct_names(each.candidate.name for each in tested)
    return [_suspect(each, name, texts, gold) for each, name in zip(tested, names, strict=True)]


def fair_by_label(fair: Sequence[Tested]) -> Iterator[Tested]:
    for label in sorted({each.label for each in fair}):
        own = [each for each in fair if each.label == label]
        words = list(dict.fromkeys(word for each in own for word in each.candidate.words))
        sample = own[0].sample
        cue = AnyWord(tuple(words), None if len(sample.segments) == 2 else 0)
        yield Tested(Candidate(cue, "words", f"words for {sample.labels[label]}", cue.describe(False), words), sample)


def quoted(words: Sequence[str], most: int = WORDS_NAMED) -> str:
    return ", ".join(f"“{shorten(word)}”" for word in words[:most]) + ", …" * (len(words) > most)


def _suspect(tested: Tested, name: str, texts: Texts, gold: np.ndarray) -> Suspect:
    candidate, labels = tested.candidate, tested.sample.labels
    cue, values = candidate.cue, candidate.cue.values(texts)
    scope, has_label = rows_among(candidate.among, texts), gold == tested.label
    counts = cross_counts(values[scope], gold[scope], len(cue.value_names), len(labels))
    held = np.isin(values, tested.giveaway[1])
    commonest = [value for value in np.argsort(-counts.sum(1), kind="stable") if counts[value].any()]
    telling = [cue.value_names[value] for value in commonest if value in tested.giveaway[1]]
    subject = candidate.subject
    if cue.needed_column:
        subject = f"{quoted(telling, VALUES_NAMED)} in the column “{candidate.name}”"
    repairable, repair = _repair(held[scope], has_label[scope], tested, subject)
    return Suspect(
        name=name,
        kind=candidate.kind,
        label=labels[tested.label],
        words=list(candidate.words),
        alone=round(tested.alone, 4),
        cue=cue,
        sentence=_sentence(tested, subject, Link.of(held[scope], has_label[scope])),
        counts={
            cue.value_names[value]: dict(zip(labels, counts[value].tolist(), strict=True))
            for value in commonest[:VALUES_COUNTED]
        },
        repairable=repairable,
        repair=repair + f" That is among the rows with {candidate.among.describe(False)}."
        if candidate.among
        else repair,
        examples=[
            Example(labels[gold[row]], cue.value_names[values[row]], _pieces(texts.rows[row], cue))
            for row in _typical_rows(held, has_label, scope, texts)
        ],
        other_words=list(candidate.other_words),
        symptoms=tested.symptoms,
    )


def _sentence(tested: Tested, subject: str, link: Link) -> str:
    candidate, label = tested.candidate, f"“{tested.sample.labels[tested.label]}”"
    if candidate.kind == "part":
        return (
            f"The {candidate.name} gives the label away, without the other text. It points to {label} by words "
            f"such as {quoted(candidate.words[:WORDS_NAMED])}."
        )
    own, other = Link(link.both, link.labelled, link.holders, link.rows).rates
    start = f"Take the rows with {candidate.among.describe(False)}. Of" if candidate.among else "Of"
    return f"{start} the {link.holders:,} rows with {subject}, {own:.0%} are {label}, against {other:.0%} of the rest."


def _repair(
    held: np.ndarray, has_label: np.ndarray, tested: Tested, subject: str
) -> tuple[Literal["yes", "partly", "no"], str]:
    labels = tested.sample.labels
    label = f"“{labels[tested.label]}”"
    against = {
        f"rows with {subject} that are not {label}": held & ~has_label,
        f"{label} rows that lack it": ~held & has_label,
    }
    scarce = [rows for rows, which in against.items() if which.sum() < ENOUGH_ROWS]
    count = sum(int(which.sum()) for which in against.values())
    if not scarce:
        return "yes", f"These rows can repair it: {count:,} of them go against the link."
    if tested.candidate.cue.fitted_to(tested.sample.texts).can_edit:
        return "yes", "These rows can repair it: few go against the link, but it can be taken out of a text or put in."
    collect = f"Collect {', and '.join(scarce)}."
    if len(scarce) == len(against) and len(labels) == 2:
        return "no", f"These rows cannot repair it, as it all but coincides with the label. {collect}"
    return "partly", f"These rows can repair it only in part, as few go against the link. {collect}"


def _typical_rows(held: np.ndarray, has_label: np.ndarray, scope: np.ndarray, texts: Texts) -> Iterator[int]:
    """Rows of middling length from each side, and then one that goes against the link."""
    sides = (held & has_label, EXAMPLES_A_SIDE), (~held & ~has_label, EXAMPLES_A_SIDE), (held & ~has_label, 1)
    for side, count in sides:
        rows = np.flatnonzero(side & scope)
        distinct = {texts.rows[row]: row for row in rows[:: 1 + len(rows) // ROWS_TRIED].tolist()}
        ordered = [distinct[row] for row in sorted(distinct, key=lambda row: sum(map(len, row)))]
        yield from ordered[max(0, len(ordered) - count) // 2 :][:count]


def _pieces(row: Sequence[str], cue: Cue) -> list[list[tuple[str, bool]]]:
    segments = []
    for segment, text in enumerate(row):
        pieces, done = [], 0
        for start, end in cue.spans(text, segment)[:MOST_MARKS]:
            pieces += [(_cut(text[done:start]), False), (text[max(done, start) : end], True)]
            done = max(done, end)
        segments.append([piece for piece in [*pieces, (_cut(text[done:]), False)] if piece[0]])
    return segments


def _cut(text: str) -> str:
    """At spaces, in a script that has them."""
    if len(text) <= 4 * CONTEXT:
        return text
    return f"{text[: 2 * CONTEXT].rsplit(' ', 1)[0]} […] {text[-CONTEXT:].split(' ', 1)[-1]}"
