"""Results kept on disk as they come, so that an interrupted or repeated audit computes none again."""

import errno
import json
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from pessimix.errors import PessimixError
from pessimix.files import fingerprint
from pessimix.progress import progress

FILE_NAME = "results.sqlite"
VERSION = 4  # raise it whenever the same inputs would give another result
FOLDER_NAME = "cache"  # in an audit's folder


def cached(
    folder: Path | None,
    description: str,
    context: Any,
    items: Sequence[Any],
    compute: Callable[[list[int]], Sequence[Any]],
    chunk_size: int,
) -> list[Any]:
    """A result for each item, which JSON can hold. `compute` is given items' numbers, and `context` is all else that
    results depend on."""

    def results(numbers: list[int]) -> Iterator[list[tuple[int, Any]]]:
        with progress(description, len(numbers)) as advance:
            for start in range(0, len(numbers), chunk_size):
                chunk = numbers[start : start + chunk_size]
                yield list(zip(chunk, compute(chunk), strict=True))
                advance(len(chunk))

    if folder is None:
        return [result for chunk in results(list(range(len(items)))) for _, result in chunk]
    folder.mkdir(parents=True, exist_ok=True)
    scope = fingerprint([VERSION, context])
    keys = [fingerprint([scope, item]) for item in items]
    try:
        with closing(sqlite3.connect(folder / FILE_NAME, timeout=60)) as store:
            store.execute("create table if not exists results (key text primary key, value text)")

            def look_up(key: str) -> Any:
                return store.execute("select value from results where key = ?", [key]).fetchone()

            for chunk in results(list({key: number for number, key in enumerate(keys) if not look_up(key)}.values())):
                with store:
                    pairs = ((keys[number], json.dumps(result)) for number, result in chunk)
                    store.executemany("insert or replace into results values (?, ?)", pairs)
            return [json.loads(look_up(key)[0]) for key in keys]
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_FULL:  # what it holds is still good
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder)) from error
        raise PessimixError(f"Cannot use the cache in {folder}: {error}. Delete that folder.") from error
