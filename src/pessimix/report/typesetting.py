"""Keeping users' text readable on a page, whatever its length and its direction."""

import re
from collections.abc import Sequence

from markupsafe import Markup, escape

# In letters. A longer word may not fit on a phone, so it is the only kind that is ever broken.
LONGEST_WORD = 30
# In letters. Several words are not squeezed into less.
NARROWEST_PHRASE = 14
# In rem, for the widest of the usual fonts.
LETTER_WIDTH, COLUMN_GAP = 0.6, 1

_TAG = r"<[^>]*>"
_LEFTWARD = r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u200f\u202a-\u202e\u2066-\u2069"
_HAS_ITS_DIRECTION = r'<(style|script|title|pre|svg|select|bdi)\b.*?</\1>|<p dir="auto">.*?</p>'
_QUOTED = rf"(?<=“)(?=[^“”<]*[{_LEFTWARD}])[^“”<]*(?=”)"
_UNQUOTED = rf"[{_LEFTWARD}]+(?:[ _\u200c\u200d-]+[{_LEFTWARD}]+)*"


def isolate_leftward_text(page: str) -> str:
    """Otherwise a name in Arabic or Hebrew changes places with the figures and names around it."""
    if not re.search(f"[{_LEFTWARD}]", page):
        return page
    pattern = re.compile(f"{_HAS_ITS_DIRECTION}|{_TAG}|({_QUOTED}|{_UNQUOTED})", re.DOTALL)
    return pattern.sub(lambda found: f"<bdi>{found[2]}</bdi>" if found[2] else found[0], page)


def breakable(cell: object) -> Markup:
    """A name or an address that is too long for a line may be broken between its parts."""

    def between_parts(found: re.Match[str]) -> str:
        return re.sub(r"(?<=[_/.])(?=\w)", "<wbr>", found[1]) if found[1] else found[0]

    return Markup(re.sub(rf"{_TAG}|([^\s<]{{{LONGEST_WORD + 1},}})", between_parts, escape(cell)))


def with_code(sentence: str) -> Markup:
    """A message names an argument in backticks."""
    return Markup(re.sub(r"(?<= )`([a-z_]+)`", r"<code>\1</code>", str(escape(sentence))))


def table_layout(header: Sequence[object], rows: Sequence[Sequence[object]]) -> tuple[float, list[bool]]:
    """The width, in rem, in which no word is broken, and which columns hold sentences."""
    width, is_prose = 0.0, []
    for column in zip(header, *rows, strict=True):
        cells = [escape(cell).striptags() for cell in column]
        word = max((len(word) for cell in cells for word in cell.split()), default=0)
        phrase = max(map(len, cells[1:]), default=0)
        width += LETTER_WIDTH * max(min(word, LONGEST_WORD), min(phrase, NARROWEST_PHRASE)) + COLUMN_GAP
        is_prose.append(word <= LONGEST_WORD < phrase)
    return round(width - COLUMN_GAP, 1), is_prose
