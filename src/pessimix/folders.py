"""Putting a folder in place, so that no interruption and no second writer loses the earlier one or a user's file.

The new folder is filled inside a hidden scratch folder. Once it is whole, a journal lists the files that it replaces.
Whoever finds a journal finishes the move: this process or, if it was killed, the next to claim the same path.
"""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from pessimix.errors import PessimixError, warn
from pessimix.exchange import exchange
from pessimix.files import PARTIAL, give_usual_mode, read_json, write_json

MOVED_LAST = "config.json"  # nothing opens a model that lacks it

Stamps = dict[str, list[int]]  # for each path inside a folder, what would change if someone saved over it


class Target:
    """The path at which a folder is to appear."""

    def __init__(self, path: Path) -> None:
        self.given, self.path = path, path.resolve()
        # A folder that cannot be renamed is filled where it stands, and holds its own scratch.
        self.immovable = _why_immovable(self.path)
        home = self.path if self.immovable else self.path.parent
        self.resume = home / f".{self.path.name}.resume"  # for checkpoints
        self._scratch = home / f"{PARTIAL}{self.path.name}"
        self._new, self._leaving, self._old = (self._scratch / name for name in ("new", "leaving", "old"))
        self._draft, self._journal = self._scratch / "draft.json", self._scratch / "journal.json"

    def contents(self) -> Iterator[str]:
        """Every path inside the folder, less Pessimix's own scratch."""
        return _paths_in(self.path, but=(self._scratch, self.resume))

    def stamps(self) -> Stamps:
        """What is there now, for `replacing`."""
        stamps = {name: _stamp(self.path / name) for name in self.contents()}
        if stamps and self.immovable:
            raise PessimixError(
                f"{self.given} is {self.immovable}, so what it holds cannot be replaced safely. "
                f"Name a new folder inside it, such as {self.given / 'new'}."
            )
        return stamps

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer, or refuse at once. The system frees the lock of a process that dies."""
        lock = FileLock(self._scratch / "lock", timeout=0)
        try:
            if self.path.is_dir():
                tempfile.TemporaryFile(dir=self.path).close()  # permissions do not tell of a read-only mount
            self._scratch.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise PessimixError(
                f"Another command is writing {self.given}. Wait for it to end, or name another folder."
            ) from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise PessimixError(
                f"Cannot write {self.given} ({error.strerror}). Name a folder that you can write to."
            ) from error
        try:
            self._settle()
            yield
        finally:
            Path(lock.lock_file).unlink(missing_ok=True)
            lock.release()
            with suppress(OSError):  # it holds a move to finish, or the next writer's lock
                self._scratch.rmdir()

    @contextmanager
    def replacing(self, replaced: Stamps) -> Iterator[Path]:
        """While locked, yield a folder to fill and then move it in. Whatever differs from `replaced` is kept."""
        try:
            self._new.mkdir()
            yield self._new
            give_usual_mode(self._new)
            earlier_inode = self.path.stat().st_ino if self.path.exists() else None
            write_json(self._draft, {"replaced": replaced, "earlier_inode": earlier_inode})
            for file in filter(Path.is_file, [*self._new.rglob("*"), self._draft]):
                with file.open("rb") as opened:
                    os.fsync(opened.fileno())
            self._draft.rename(self._journal)
            self._settle()
        finally:
            self._settle()  # again, if Ctrl-C stopped the first

    def _settle(self) -> None:
        """Finish a move that has a journal, and drop one that has none. It can be stopped and rerun at any point."""
        if self._journal.exists():
            journal = read_json(self._journal)
            # After an exchange, the earlier folder has the new one's name.
            if self._new.exists() and self._new.stat().st_ino != journal["earlier_inode"]:
                self._move_in()
            for earlier in filter(Path.exists, (self._new, self._leaving, self._old)):
                _discard(earlier, journal["replaced"], self.path)
            self._journal.unlink()
        elif self._old.exists() and not self.path.exists():  # version 0.1 kept no journal
            self._old.rename(self.path)
        for leftover in (self._new, self._old):
            shutil.rmtree(leftover, ignore_errors=True)
        self._draft.unlink(missing_ok=True)

    def _move_in(self) -> None:
        try:
            if self.path.is_file():
                _keep(self.path, self.path)
            if self.path.exists() and not self.immovable and not self._old.exists():
                with suppress(OSError):  # not every file system has modes
                    shutil.copymode(self.path, self._new)
                if exchange(self._new, self.path):
                    return
                self._move_out()
            if not self.path.exists():
                self._new.rename(self.path)
                return
            for entry in sorted(self._new.iterdir(), key=lambda entry: entry.name == MOVED_LAST):
                if os.path.lexists(place := self.path / entry.name):
                    _keep(place, place)
                entry.rename(place)
        except OSError as error:
            raise PessimixError(
                f"Cannot put {self.given} in place ({error.strerror}). Its files are kept in {self._new}, "
                "from where you can move them. Otherwise the next command that writes this folder tries again."
            ) from error

    def _move_out(self) -> None:
        try:
            self.path.rename(self._old)
        except OSError:  # a folder that came with a container's image cannot be renamed, but its files can
            self._leaving.mkdir(exist_ok=True)
            for entry in sorted(self.path.iterdir(), key=lambda entry: entry.name != MOVED_LAST):
                shutil.move(entry, self._leaving / entry.name)
            self._leaving.rename(self._old)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Lock `path` and yield a folder to fill, which replaces all that `path` holds now, once it is whole."""
    target = Target(path)
    with target.locked(), target.replacing(target.stamps()) as folder:
        yield folder


def free_name(wanted: Path) -> Path:
    """`wanted` or, if that is taken, a name beside it under which to keep someone's file."""
    place, numbers = wanted, count(1)
    while os.path.lexists(place):
        place = wanted.with_stem(f"{wanted.stem}.kept-{next(numbers)}")
    return place


def _why_immovable(path: Path) -> str | None:
    if not path.is_dir():
        return None
    if path.is_mount():
        return "a mount point"
    try:  # That misses a bind mount of the same disk. Linux compares the mounts before it looks for the file.
        (path / f"{PARTIAL}absent.file").rename(path.parent / f"{PARTIAL}absent.file")
    except OSError as error:
        if error.errno == errno.EXDEV:
            return "a mount point"
    return None if os.access(path.parent, os.W_OK, effective_ids=True) else "in a folder that you cannot write to"


def _paths_in(folder: Path, but: tuple[Path, ...] = ()) -> Iterator[str]:
    for entry in sorted(folder.iterdir()) if folder.is_dir() and not folder.is_symlink() else ():
        if entry not in but:
            yield entry.name
            yield from (f"{entry.name}/{inner}" for inner in _paths_in(entry))


def _stamp(path: Path) -> list[int]:
    """Empty for a folder, whose files have their own."""
    status = path.lstat()
    return [] if path.is_dir() and not path.is_symlink() else [status.st_size, status.st_mtime_ns]


def _discard(folder: Path, replaced: Stamps, home: Path, prefix: str = "") -> None:
    """Delete what was replaced, and move all else back home."""
    for entry in sorted(folder.iterdir()):
        name = prefix + entry.name
        if _stamp(entry) != replaced.get(name):
            _keep(entry, home / name)
        elif replaced[name]:
            entry.unlink()
        else:
            _discard(entry, replaced, home, f"{name}/")
    folder.rmdir()


def _keep(entry: Path, wanted: Path) -> None:
    """Move someone else's file to `wanted` or, if that name is taken, beside it."""
    place = free_name(wanted)
    place.parent.mkdir(parents=True, exist_ok=True)
    entry.rename(place)
    if place != wanted:
        warn(f"{wanted} may hold your own work, and the result needs that name. It is now {place.name}.")
