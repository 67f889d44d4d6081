"""Results kept on disk as they come, so that an interrupted or repeated audit computes none again."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from pessimix.errors import PessimixError
from pessimix.files import fingerprint
from pessimix.progress import progress

FILE_NAME = "results.sqlite"
VERSION = 2  # raise it whenever the same inputs would give another result
FOLDER_NAME = "cache"  # in an audit's folder

Item = TypeVar("Item")


def cached(
    folder: Path | None,
    description: str,
    context: Any,
    items: Sequence[Item],
    compute: Callable[[list[Item]], Sequence[Any]],
    chunk_size: int,
) -> list[Any]:
    """`compute`'s result for each item, as JSON gives it back. `context` is all else that results depend on."""
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
    scope = fingerprint([VERSION, context])
    keys = [fingerprint([scope, item]) for item in items]
    try:
        with closing(sqlite3.connect(folder / FILE_NAME if folder else ":memory:", timeout=60)) as store:
            store.execute("create table if not exists results (key text primary key, value text)")

            def look_up(key: str) -> tuple[str] | None:
                return store.execute("select value from results where key = ?", [key]).fetchone()

            missing = [pair for pair in dict(zip(keys, items, strict=True)).items() if not look_up(pair[0])]
            with progress(description, len(missing)) as advance:
                for start in range(0, len(missing), chunk_size):
                    chunk = dict(missing[start : start + chunk_size])
                    results = zip(chunk, map(json.dumps, compute(list(chunk.values()))), strict=True)
                    with store:
                        store.executemany("insert or replace into results values (?, ?)", results)
                    advance(len(chunk))
            return [json.loads(found[0]) for found in map(look_up, keys) if found]
    except sqlite3.DatabaseError as error:
        raise PessimixError(f"Cannot use the cache in {folder}: {error}. Delete that folder.") from error
