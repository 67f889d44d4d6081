"""A command's files as the tables that the library takes, read before any model is loaded."""

from collections.abc import Iterator, Sequence

import pandas as pd

from pessimix.data.reading import read_chunks
from pessimix.data.rows import MissingColumn, ReadOptions
from pessimix.data.spool import Spool
from pessimix.data.tables import SOURCE
from pessimix.errors import PessimixError, argument


def read_file(
    file: str,
    reading: ReadOptions,
    text: Sequence[str],
    prefix: str = "",
    optional: str | Sequence[str] | None = None,
    **others: str | None,
) -> pd.DataFrame:
    """`others` are further columns, each under the name of the argument that chose it. The file may lack `optional`."""
    wanted = [optional] if isinstance(optional, str) else list(optional or ())
    while True:
        try:
            return pd.concat(_chunks(file, reading, text, prefix, others, wanted))
        except MissingColumn as error:
            wanted.remove(error.column)


def spool_file(
    file: str, reading: ReadOptions, text: Sequence[str], with_records: bool = False, **others: str | None
) -> Spool:
    """The same, for a file that need not fit in memory."""
    return Spool(_chunks(file, reading, text, "", others, (), with_records))


def _chunks(
    file: str,
    reading: ReadOptions,
    text: Sequence[str],
    prefix: str,
    others: dict[str, str | None],
    optional: Sequence[str] = (),
    with_records: bool = False,
) -> Iterator[pd.DataFrame]:
    roles = {column: role for role, column in others.items() if column is not None} | dict.fromkeys(text, "text")
    columns = list(dict.fromkeys([*text, *roles, *optional]))
    try:
        chunks = read_chunks(file, columns, reading, text=text, with_records=with_records)
        chunk: pd.DataFrame | None = next(chunks, pd.DataFrame(columns=columns, dtype=str))
        while chunk is not None:
            chunk.attrs[SOURCE] = file
            yield chunk
            chunk = next(chunks, None)
    except MissingColumn as error:
        if (role := roles.get(error.column)) is None:
            raise
        flag = argument(prefix + role if role in ("text", "label") else role)
        raise PessimixError(f"{error} Name the right one with {flag}.") from None
