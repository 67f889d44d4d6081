"""The pieces of a report. The HTML and the Markdown page are two renderings of the same list."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pessimix.evaluation.slices import Slice
from pessimix.report.changed_rows import Behind
from pessimix.report.fix_commands import CardFix
from pessimix.report.pages import points
from pessimix.report.slice_wording import signed
from pessimix.shortcuts.findings import Findings

NAMES_SHOWN = 5


class Link(NamedTuple):
    anchor: str
    words: str


@dataclass(frozen=True)
class Text:
    """A part has headings. A label stands over a list."""

    kind: Literal["part", "heading", "stop", "go", "label", "paragraph", "item", "caption", "warning"]
    text: str
    link: Link | None = None  # to what stands behind it, in the HTML page
    anchor: str = ""
    tone: str = ""
    code: Sequence[str] = ()  # the parts of it that a reader would type

    def pieces(self) -> list[str]:
        """Prose and code in turn."""
        return re.split(f"({'|'.join(map(re.escape, self.code))})", self.text) if self.code else [self.text]


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # how many columns, from the left, hold words
    kind = "table"


@dataclass(frozen=True)
class Figure:
    file_name: str
    description: str
    png: bytes

    @property
    def data_url(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


@dataclass(frozen=True)
class Gallery:
    figures: list[Figure]
    kind = "gallery"


@dataclass(frozen=True)
class Patterns:
    audit: Findings
    fix: CardFix | None  # None for a model that does not ship, whose findings call for nothing
    anchor: str
    kind = "patterns"


@dataclass(frozen=True)
class Poster:
    """An audit's patterns under the scores of Haraguchi et al."""

    audit: Findings
    kind = "poster"


@dataclass(frozen=True)
class Slices:
    title: str
    slices: list[Slice]
    kind = "slices"


@dataclass(frozen=True)
class Rows:
    title: str
    behind: Behind
    anchor: str
    kind = "rows"


@dataclass(frozen=True)
class Folded:
    """Detail that the HTML page shows on a click."""

    title: str
    blocks: list["Block"]
    kind = "folded"


Block = Text | Table | Gallery | Patterns | Poster | Slices | Rows | Folded


def listed(title: str, items: Sequence[Text], tone: str = "") -> list[Text]:
    return [Text("label", title, tone=tone), *items] if items else []


def quoted(names: Sequence[str]) -> str:
    more = len(names) - NAMES_SHOWN
    return ", ".join(f"“{name}”" for name in names[:NAMES_SHOWN]) + f" and {more:,} more" * (more > 0)


def with_spread(value: dict[str, Any] | None) -> str:
    if value is None:
        return points(None)
    return points(value["mean"]) + ("" if value["std"] is None else f" ± {points(value['std'])}")


def with_interval(gain: dict[str, float]) -> str:
    return f"{signed(gain['mean'])} ({signed(gain['low'])} to {signed(gain['high'])})"
