"""The pieces of a report. The HTML and the Markdown page are two renderings of the same list."""

import base64
from dataclasses import dataclass
from typing import Any, Literal

from pessimix.evaluation.slices import Slice
from pessimix.report.fix_commands import CardFix
from pessimix.report.pages import points
from pessimix.report.slice_wording import signed
from pessimix.shortcuts.findings import Findings


@dataclass(frozen=True)
class Text:
    kind: Literal["heading", "stop", "go", "label", "paragraph", "item", "caption", "warning"]
    text: str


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
    fix: CardFix
    anchor: str
    kind = "patterns"


@dataclass(frozen=True)
class Slices:
    title: str
    slices: list[Slice]
    nested: bool
    kind = "slices"


@dataclass(frozen=True)
class Folded:
    """Detail that the HTML page shows on a click."""

    title: str
    blocks: list["Block"]
    kind = "folded"


Block = Text | Table | Gallery | Patterns | Slices | Folded


def with_spread(value: dict[str, Any] | None) -> str:
    if value is None:
        return points(None)
    return points(value["mean"]) + ("" if value["std"] is None else f" ± {points(value['std'])}")


def with_interval(gain: dict[str, float]) -> str:
    return f"{signed(gain['mean'])} ({signed(gain['low'])} to {signed(gain['high'])})"
