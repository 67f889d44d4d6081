"""A command's files as the tables that the library takes, read before any model is loaded."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import pandas as pd

from pessimix.data.reading import read_chunks, read_table
from pessimix.data.rows import MissingColumn, ReadOptions
from pessimix.data.spool import Spool
from pessimix.errors import PessimixError, argument
from pessimix.names import Label, label_columns


def read_file(
    file: str,
    reading: ReadOptions,
    text: Sequence[str],
    prefix: str = "",
    optional: str | Sequence[str] | None = None,
    **others: Label | None,
) -> pd.DataFrame:
    """With all its columns. Each of `others` is given by the argument that chose it. The file may lack `optional`."""
    wanted = [optional] if isinstance(optional, str) else list(dict.fromkeys(optional or ()))
    while True:
        try:
            with _required(text, others, prefix) as columns:
                return read_table(file, [*columns, *wanted], reading, text=text, labels=_labels(others), keep="columns")
        except MissingColumn as error:
            wanted.remove(error.column)


def spool_file(
    file: str, reading: ReadOptions, text: Sequence[str], with_records: bool = False, **others: Label | None
) -> Spool:
    """Only the named columns, of a file that need not fit in memory."""
    with _required(text, others) as columns:
        return Spool(
            read_chunks(
                file, columns, reading, text=text, labels=_labels(others), keep="records" if with_records else None
            )
        )


def _labels(others: Mapping[str, Label | None]) -> list[str]:
    """The columns that may hold lists."""
    return [
        column for role in ("label", "predictions") if (named := others.get(role)) for column in label_columns(named)
    ]


@contextmanager
def _required(text: Sequence[str], others: Mapping[str, Label | None], prefix: str = "") -> Iterator[list[str]]:
    """Gives the columns, and ends the refusal of a missing one with the flag that chooses it."""
    roles = {column: role for role, given in others.items() if given is not None for column in label_columns(given)}
    roles |= dict.fromkeys(text, "text")
    try:
        yield [*text, *roles]
    except MissingColumn as error:
        if (role := roles.get(error.column)) is None:
            raise
        flag = argument(prefix + role if role in ("text", "label") else role)
        raise PessimixError(f"{error} Name the right one with {flag}.") from None
