"""The flags of every command that reads a file."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from pessimix.data.rows import ReadOptions

PANEL = "Reading the file"
# One for each field of ReadOptions, which has the defaults.
FLAGS = {
    "encoding": Annotated[str, Option(help="Such as cp1252 or utf-16.", rich_help_panel=PANEL)],
    "delimiter": Annotated[str | None, Option(help='One character, or "tab".', rich_help_panel=PANEL)],
    "quoting": Annotated[str | None, Option(help='"double" or "none".', rich_help_panel=PANEL)],
    "header_row": Annotated[int | None, Option(help="The row of the column names, from 1.", rich_help_panel=PANEL)],
    "no_header": Annotated[
        bool, Option("--no-header", help="The first row is data. Columns are named 1, 2, 3.", rich_help_panel=PANEL)
    ],
    "sheet": Annotated[str | None, Option(help="The sheet of a workbook.", rich_help_panel=PANEL)],
    "drop_empty": Annotated[
        bool, Option("--drop-empty", help="Leave out the rows that have an empty text.", rich_help_panel=PANEL)
    ],
}


def with_read_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the flags in place of the command's `reading` parameter, which gets them as one `ReadOptions`."""

    @wraps(command)
    def wrapper(*positional: Any, **given: Any) -> None:
        reading = ReadOptions(**{name: given.pop(name) for name in FLAGS if name in given})
        command(*positional, **given, reading=reading)

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [parameter for name, parameter in own.items() if name != "reading"]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(ReadOptions, name), annotation=flag)
        for name, flag in FLAGS.items()
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def as_flags(reading: ReadOptions) -> list[str]:
    """What another command needs to read the same file."""
    given = {name: value for name in FLAGS if (value := getattr(reading, name)) != getattr(ReadOptions, name)}
    flags = []
    for name, value in given.items():
        flags += [f"--{name.replace('_', '-')}", *([] if value is True else ["tab" if value == "\t" else str(value)])]
    return flags
