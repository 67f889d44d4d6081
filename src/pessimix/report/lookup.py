"""Every cue of an audit, packed for the page's script, which builds a card only when a reader asks for it.

Thousands of words share a few forms of sentence and a few rows, so each of those is held once.
"""

import re
from itertools import accumulate
from typing import Any

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from pessimix.cues.words import words
from pessimix.report.listing import TONES, Listing, heading
from pessimix.shortcuts.answered import NO_ANSWER
from pessimix.shortcuts.findings import Excerpt, Finding, Piece
from pessimix.shortcuts.tally import shown_verdict

ITS_NAME = "\x01"
WITHHELD = "a rare phrase, which is not quoted"
LONGEST_SAFE_PHRASE = 2  # words
MOST_WITH_TWO_ROWS = 3000  # cues on a page


def lookup_data(shown: Listing, examples: bool) -> Markup:
    packer, carded, tally = _Packer(), shown.carded(), shown.tally
    rows = examples * (2 if len(tally.listed) <= MOST_WITH_TWO_ROWS else 1)
    twins: dict[int, list[str]] = {}
    for finding in tally.every:
        twins.setdefault(id(tally.speaker(finding)), []).extend(map(_quoted_in, finding.twins))
    cues = []
    for finding in sorted(tally.listed, key=lambda it: id(it) not in carded):
        # A rare combination of words can spell out most of a row.
        is_withheld = not examples and _is_rare(finding, shown.summary.mining.min_rows)
        folded = [it for it in twins[id(finding)] if examples or len(words(it)) <= LONGEST_SAFE_PHRASE]
        found_by = [[], []] if is_withheld else [_searched(finding), list(dict.fromkeys(folded))]
        cue = [shown.number(finding), packer.shared([shown_verdict(finding), finding.part_of, finding.unprobed])]
        cues.append([*cue, *found_by, *([] if id(finding) in carded else packer.card(finding, rows, is_withheld))])
    data = {"cues": cues, "shared": packer.values, "tones": TONES, "columns": shown.summary.text_columns}
    return htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"))


def caption(example: Excerpt) -> str:
    place = f"In {example.corpus}" if example.corpus else "The row that it was found in"
    said = "gave no answer" if example.predicted == NO_ANSWER else f"said “{example.predicted}”"
    return f"{place}: labelled “{example.gold}”, and the model {said}"


class _Packer:
    def __init__(self) -> None:
        self.values: list[Any] = []
        self._places: dict[str, int] = {}

    def shared(self, value: Any) -> int:
        if (place := self._places.setdefault(repr(value), len(self.values))) == len(self.values):
            self.values.append(value)
        return place

    def card(self, finding: Finding, rows: int, is_withheld: bool) -> list[Any]:
        name = WITHHELD if is_withheld else ": ".join(filter(None, heading(finding)))
        sentence = finding.meaning.replace(
            finding.description, ITS_NAME if name == finding.description or is_withheld else finding.description
        )
        parts = re.split("([1-9][0-9]{0,8})", sentence)
        quoted = [it for it in finding.examples if it.corpus][:rows]
        return [
            name,
            self.shared(finding.answer),
            [self.shared(parts[::2]), *map(int, parts[1::2])],
            [[self.shared(caption(it)), *map(self._text, it.segments)] for it in quoted],
        ]

    def _text(self, pieces: list[Piece]) -> list[int]:
        """The text, and where each mark starts and ends in it."""
        ends = accumulate(len(piece[0]) for piece in pieces)
        marks = [
            at for end, (text, _, in_cue) in zip(ends, pieces, strict=True) if in_cue for at in (end - len(text), end)
        ]
        return [self.shared("".join(piece[0] for piece in pieces)), *marks]


def _is_rare(finding: Finding, min_rows: int) -> bool:
    return finding.cue.has_words and not finding.is_whole and not finding.relied_on and finding.iid.rows < min_rows


def _quoted_in(description: str) -> str:
    return " ".join(re.findall("“(.+?)”", description))


def _searched(finding: Finding) -> list[str]:
    """Not its label or the rest of its description, which nearly every cue would match."""
    cue = finding.cue
    if not finding.is_whole and cue.has_words:
        return [" ".join([*cue.phrases(0), *cue.phrases(1)])]
    # A list's words are cues of their own, so a search for one finds that word first.
    own = [] if finding.words else [*cue.phrases(0), *cue.phrases(1)] or [finding.description, *finding.values]
    return list(dict.fromkeys([finding.title, *own]))
