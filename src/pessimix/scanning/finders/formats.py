"""How a text is laid out and typed, how long it is, and how much of one text of a pair is in the other."""

from collections.abc import Iterator

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.kinds import Feature, Pattern
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.links import Link
from pessimix.scanning.sample import Sample

# How unfair a format looks: the trace of a program, a habit of writing, or also a way to show feeling.
MECHANICAL, HABIT, EXPRESSIVE = 1.6, 0.9, 0.45
LEAST_Z = 3.0
ROWS_TRIED = 5_000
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

    def links(cue: Cue) -> Link:
        return Link.of_each(is_label[cue.rows(some)].sum(0, keepdims=True), is_label.sum(0))

    for segment in sample.segments:
        for name, (regex, unfairness) in FORMATS.items():
            if links(cue := Pattern(regex, segment)).z.max() >= LEAST_Z:
                name += sample.inside(segment)
                yield Candidate(cue, "format", name, name, unfairness=unfairness)
    for measure, values in some.measures.items():
        cuts = np.unique(np.quantile(values, QUANTILES, method="nearest").round(2)).tolist()
        if measure == "overlap":
            name, low, high = "overlap", "low_overlap", "high_overlap"
        else:
            name, low, high = (
                "length" + sample.inside("ab".index(measure[-1])),
                f"short_{measure[-1]}",
                f"long_{measure[-1]}",
            )
        bands = [band for cut in cuts for band in (Feature(high, cut), Feature(low, 0, cut))]
        best = max(bands, key=lambda band: links(band).bits.max())
        if links(best).z.max() >= LEAST_Z:
            # Overlap's link is seldom sharp, but models are known to lean on it.
            unfairness = MECHANICAL if measure == "overlap" else HABIT
            yield Candidate(best, "format", name, best.describe(len(sample.segments) == 2), unfairness=unfairness)
