"""How a text is laid out and typed, how long it is, and how much of one text of a pair is in the other."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import regex

from pessimix.cues.columns import column_names
from pessimix.cues.cue import Cue
from pessimix.cues.kinds import Column, Feature, Pattern
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.links import Link
from pessimix.scanning.ranking import DECISIVE_LOG_ODDS, rows_among
from pessimix.scanning.sample import Sample

# How unfair a format looks: the trace of a program, a habit of writing, or also a way to show feeling.
MECHANICAL, HABIT, EXPRESSIVE = 1.6, 0.9, 0.45
LEAST_Z = 3.0
ROWS_TRIED = 5_000
MOST_SOURCES, LEAST_SHARE = 20, 0.1
FORMATS = {
    "links": (r"(?:https?://|www\.)\S+", HABIT),
    "e-mail addresses": (r"(?<![\w.+-])[\w.+-]++@[\w-]+\.[\w.-]*\w", HABIT),
    "mentions": (r"(?<!\w)@\w+", HABIT),
    "hashtags": (r"(?<![\w&])#\p{L}\w*", HABIT),
    "HTML tags": (r"</?[a-zA-Z][^<>]{0,200}>", MECHANICAL),
    "escaped characters": (r"&#?\w{2,8};|\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt\"'])", MECHANICAL),
    "Markdown": (r"\*\*|`+|\]\(|(?m:^#{1,6} )", MECHANICAL),
    "lists": (r"(?m)^ {0,8}(?:[-*•]|\d{1,2}[.)]) ", HABIT),
    "square brackets": (r"\[[^\[\]]{0,100}\]", HABIT),
    "round brackets": (r"\([^()]{1,100}\)", HABIT),
    "line breaks": (r"[\r\n]+", MECHANICAL),
    "double line breaks": (r"\n[ \t\r]*+\n", MECHANICAL),
    "spaces before punctuation": (r" (?=[.,;:!?](?:\s|$))", MECHANICAL),
    "missing spaces after punctuation": (r"[.,;!?](?<=\p{Ll}{2}.)(?=\p{Lu}\p{Ll})", MECHANICAL),
    "double or unusual spaces": (r"  +|[\t\xa0\u200b]+", MECHANICAL),
    "a space at the start or end": (r"\A\s|\s\Z", MECHANICAL),
    "curly quotation marks": (r"[‘’“”„«»]", HABIT),
    "straight quotation marks": (r'"', HABIT),
    "long dashes": (r"[–—]", HABIT),
    "ellipses": (r"\.{3,}|…", HABIT),
    "broken characters": (r"\ufffd|â€.|Ã[\x80-\xbf]", MECHANICAL),
    "digits": (r"\d+", HABIT),
    "words in capitals": (r"\b\p{Lu}{3,}\b", HABIT),
    "a small first letter": (r"\A\p{Ll}\w*", HABIT),
    "a full stop at the end": (r"[.。]\s*\Z", HABIT),
    "no punctuation at the end": (r"\b\w++\s*+\Z", HABIT),
    "emoji": (r"\p{Emoji_Presentation}+", EXPRESSIVE),
    "exclamation marks": (r"[!！]+", EXPRESSIVE),
    "question marks": (r"[?？؟]+", EXPRESSIVE),
}
QUANTILES = (0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9)


def find(sample: Sample) -> Iterator[Candidate]:
    rows = np.flatnonzero(sample.finding)[:ROWS_TRIED]
    some, is_label = sample.texts.take(rows), sample.is_label[rows]
    # In a merged table each source has traces of its own, which may cancel out over the whole.
    columns = (Column.of(name, some) for name in column_names(some.columns))
    sides = [side for column in columns if column.distinct <= MOST_SOURCES for side in column.sides()]
    scopes = {among: is_label * rows_among(among, some)[:, None] for among in (None, *sides)}
    least = LEAST_SHARE * len(rows) * sample.labels_a_row
    scopes = {among: scope for among, scope in scopes.items() if scope.sum() >= least}
    sizes = {among: scope.sum(0) for among, scope in scopes.items()}

    def stake(holders: np.ndarray, among: Cue | None = None) -> float:
        link = Link.of_each(scopes[among][holders].sum(0, keepdims=True), sizes[among], sample.labels_a_row)
        is_sharp = (link.z >= LEAST_Z) & (link.log_odds >= (DECISIVE_LOG_ODDS if among else 0))
        return float(np.max(link.bits * is_sharp) * link.rows)

    for segment in sample.segments:
        for name, (pattern, unfairness) in FORMATS.items():
            # These patterns need none of the timing that a user's gets, which costs more than the search.
            holders = np.flatnonzero(list(map(bool, map(regex.compile(pattern).search, some.segments[segment]))))
            if stake(holders, among := max(scopes, key=partial(stake, holders))):
                cue, name = Pattern(pattern, segment), name + sample.inside(segment)
                yield Candidate(cue, "format", name, name, unfairness=unfairness, among=among)
    for measure, values in some.measures.items():
        letter = measure[-1]
        name, low, high, unfairness = (
            ("overlap", "low_overlap", "high_overlap", MECHANICAL)  # seldom sharp, but models are known to lean on it
            if measure == "overlap"
            else ("length" + sample.inside("ab".index(letter)), f"short_{letter}", f"long_{letter}", HABIT)
        )
        cuts = np.unique(np.quantile(values, QUANTILES, method="nearest").round(2)).tolist()
        bands = [band for cut in cuts for band in (Feature(high, cut), Feature(low, 0, cut))]
        best = max(bands, key=lambda band: stake(band.rows(some)))
        if stake(best.rows(some)):
            yield Candidate(best, "format", name, best.describe(len(sample.segments) == 2), unfairness=unfairness)
