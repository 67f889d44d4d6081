"""Writing the files of an audit or a comparison into a folder that its user also works in."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pessimix.errors import PessimixError, warn
from pessimix.files import PARTIAL, file_sha256, read_json, write_json
from pessimix.folders import free_name


def require_result_folder(folder: Path) -> None:
    """Refuse, before the slow work, a folder that could not be written."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise PessimixError(f"{nearest} is a file. Name a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise PessimixError(f"Cannot write {folder}. Name a folder that you can write to.")


@contextmanager
def result_folder(folder: Path, kind: str, editable: Collection[str] = ()) -> Iterator[Path]:
    """Yield an empty folder to fill with files, which move into `folder` once all are written.

    They replace only what an earlier result of this `kind` wrote and nobody has changed since. Any other file in their
    way is renamed, unless it is `editable`: commands name such a file, so it stays, and the new one goes beside it.
    """
    require_result_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    record = _record(folder, kind)
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=folder) as scratch:
        yield Path(scratch)
        earlier = _checksums(record)
        moves = {
            new: folder / (editable_name(new, folder, kind) if new.name in editable else new.name)
            for new in sorted(Path(scratch).iterdir())
        }
        write_json(Path(scratch, record.name), {place.name: file_sha256(new) for new, place in moves.items()})
        # From here on, nothing needs room on the disk.
        notes = []
        for new, place in moves.items():
            if _is_the_users(place, new, earlier):
                notes.append(f"{place} may hold your own work, so it is kept as {place.rename(free_name(place)).name}.")
            if place.name != new.name:
                notes.append(f"{folder / new.name} may hold your own work, so it stays. The new one is {place.name}.")
            new.replace(place)
        Path(scratch, record.name).replace(record)
    for note in notes:
        warn(note)


def editable_name(new: Path, folder: Path, kind: str) -> str:
    """What this new file will be called in `folder`, so that a page beside it can link to it."""
    is_taken = _is_the_users(folder / new.name, new, _checksums(_record(folder, kind)))
    return new.with_stem(f"{new.stem}.new").name if is_taken else new.name


def _record(folder: Path, kind: str) -> Path:
    return folder / f".{kind}.json"


def _checksums(record: Path) -> dict[str, str]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(read_json(record))
    return {}


def _is_the_users(place: Path, new: Path, earlier: dict[str, str]) -> bool:
    if place.is_symlink() or not place.is_file():
        return os.path.lexists(place)
    return file_sha256(place) not in (earlier.get(place.name), file_sha256(new))
