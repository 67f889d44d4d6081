"""The answers that have been paid for, in a file that outlasts the run."""

import json
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from pessimix.cues.texts import Row
from pessimix.errors import PessimixError
from pessimix.files import fingerprint

FILE_NAME = "answers.sqlite"


def default_folder() -> Path:
    """One for all of a user's runs, so that a comparison does not pay for what an audit has asked."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("PESSIMIX_CACHE") or home / "pessimix").expanduser()


class Kept:
    """A value for each row, under a hash of the row and of `scope`, which is all else that the value depends on.

    Any thread or process may add to it.
    """

    def __init__(self, folder: Path, scope: Any) -> None:
        self.folder, self.scope, self._turn = folder, fingerprint(scope), threading.Lock()
        self._store = sqlite3.connect(_created(folder), timeout=60, check_same_thread=False)
        weakref.finalize(self, self._store.close)
        with self._open() as store:
            store.execute("create table if not exists answers (key text primary key, value text) without rowid")

    def get(self, rows: Iterable[Row]) -> list[Any]:
        """None for a row that has no value."""
        with self._open() as store:
            query = "select value from answers where key = ?"
            found = (store.execute(query, [self._key(row)]).fetchone() for row in rows)
            return [each and json.loads(each[0]) for each in found]

    def add(self, rows: Sequence[Row], values: Sequence[Any]) -> None:
        pairs = [(self._key(row), json.dumps(value)) for row, value in zip(rows, values, strict=True)]
        with self._open() as store:
            store.executemany("insert or replace into answers values (?, ?)", pairs)

    def alone(self) -> AbstractContextManager[object]:
        """A second run of the same model waits here, and then finds what the first has paid for."""
        return FileLock(self.folder / f"{self.scope}.lock")

    def _key(self, row: Row) -> str:
        return fingerprint([self.scope, row])

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._turn, self._store:
                yield self._store
        except sqlite3.DatabaseError as error:
            # Any other trouble, such as a full disk, leaves it good, and deleting it would cost money.
            is_damaged = error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            remedy = f"Delete {FILE_NAME} there" if is_damaged else "What it holds is safe, so mend that and run again"
            raise PessimixError(f"Cannot keep answers in {self.folder}: {error}. {remedy}.") from None


def _created(folder: Path) -> Path:
    """For its owner alone, since a reply may quote a text."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (folder / FILE_NAME).touch(0o600)
    except OSError as error:
        raise PessimixError(
            f"Cannot keep answers in {folder}: {error.strerror}. Name another folder in PESSIMIX_CACHE, or as `cache` "
            "in Python."
        ) from None
    return folder / FILE_NAME
