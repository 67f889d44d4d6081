"""How a text is laid out and typed, how long it is, and how much of one text of a pair is in the other."""

from collections.abc import Iterator

import numpy as np

from pessimix.cues.cue import Cue
from pessimix.cues.kinds import Feature, Pattern
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.links import Link
from pessimix.scanning.sample import Sample

UNFAIRNESS = 0.9  # below a header's, which may bring a format with it
EXPRESSIVE = 0.45  # for what people also use to say how they feel
LEAST_Z = 3.0
ROWS_TRIED = 5_000
# Each with its pattern, and how unfair it looks.
FORMATS = {
    "links": (r"(?:https?://|www\.)\S+", UNFAIRNESS),
    "e-mail addresses": (r"(?<![\w.+-])[\w.+-]++@[\w-]+\.[\w.-]*\w", UNFAIRNESS),
    "mentions": (r"(?<!\w)@\w+", UNFAIRNESS),
    "hashtags": (r"(?<![\w&])#\p{L}\w*", UNFAIRNESS),
    "HTML tags": (r"</?[a-zA-Z][^<>]{0,200}>", UNFAIRNESS),
    "escaped characters": (r"&#?\w{2,8};|\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt\"'])", UNFAIRNESS),
    "Markdown": (r"\*\*|`+|\]\(|(?m:^#{1,6} )", UNFAIRNESS),
    "lists": (r"(?m)^ {0,8}(?:[-*•]|\d{1,2}[.)]) ", UNFAIRNESS),
    "square brackets": (r"\[[^\[\]]{0,100}\]", UNFAIRNESS),
    "round brackets": (r"\([^()]{1,100}\)", UNFAIRNESS),
    "line breaks": (r"[\r\n]+", UNFAIRNESS),
    "spaces before punctuation": (r" (?=[.,;:!?](?:\s|$))", UNFAIRNESS),
    "missing spaces after punctuation": (r"[.,;!?](?<=\p{Ll}{2}.)(?=\p{Lu}\p{Ll})", UNFAIRNESS),
    "double or unusual spaces": (r"  +|[\t\xa0\u200b]+", UNFAIRNESS),
    "a space at the start or end": (r"\A\s|\s\Z", UNFAIRNESS),
    "curly quotation marks": (r"[‘’“”„«»]", UNFAIRNESS),
    "straight quotation marks": (r'"', UNFAIRNESS),
    "long dashes": (r"[–—]", UNFAIRNESS),
    "ellipses": (r"\.{3,}|…", UNFAIRNESS),
    "broken characters": (r"\ufffd|â€.|Ã[\x80-\xbf]", UNFAIRNESS),
    "digits": (r"\d+", UNFAIRNESS),
    "words in capitals": (r"\b\p{Lu}{3,}\b", UNFAIRNESS),
    "a small first letter": (r"\A\p{Ll}\w*", UNFAIRNESS),
    "a full stop at the end": (r"[.。]\s*\Z", UNFAIRNESS),
    "no punctuation at the end": (r"\b\w++\s*+\Z", UNFAIRNESS),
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
            unfairness = 2 * UNFAIRNESS if measure == "overlap" else UNFAIRNESS
            yield Candidate(best, "format", name, best.describe(len(sample.segments) == 2), unfairness=unfairness)
