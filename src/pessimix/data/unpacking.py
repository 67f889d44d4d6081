"""Opening gzip and zip files, within the limit on what they unpack to."""

import gzip
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, cast

from pessimix import limits
from pessimix.errors import PessimixError

BLOCK_BYTES = 2**20
BEST_GZIP_RATIO = 1032  # the format can do no better
MEMBERS_SHOWN = 20
_NOTES = ("readme", "license", "licence")


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_suffix(name: str) -> str:
    """The ending that names a file's format."""
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if is_gzip(path) else path.open("rb")


def unpacks_past(path: Path, most: int) -> bool:
    if not is_gzip(path):
        return path.stat().st_size > most
    return any(unpacked > most for _, unpacked in _gzip_progress(path, most))


def require_gzip_size(name: str, path: Path) -> None:
    if is_gzip(path):
        for packed, unpacked in _gzip_progress(path, limits.MAX_UNPACKED_BYTES):
            require_unpacked_size(name, packed, unpacked)


def _gzip_progress(path: Path, harmless_bytes: int) -> Iterator[tuple[int, int]]:
    """Bytes read and bytes unpacked so far. gzip records no reliable size, so the file is unpacked to count them."""
    if path.stat().st_size * BEST_GZIP_RATIO > harmless_bytes:
        with path.open("rb") as packed, gzip.open(packed) as file:
            while file.read(BLOCK_BYTES):
                yield packed.tell(), file.tell()


def require_unpacked_size(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(limits.MAX_UNPACKED_BYTES, limits.MAX_UNPACKED_RATIO * packed_bytes):
        raise PessimixError(
            f"{name} unpacks to more than {limits.MAX_UNPACKED_BYTES:,} bytes and more than "
            f"{limits.MAX_UNPACKED_RATIO} times its packed size, which is the limit. If it is the right file, give "
            "its rows as plain CSV or JSON Lines."
        )


@contextmanager
def open_zip(name: str, path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except zipfile.BadZipFile:
        raise PessimixError(f"{name} is not a whole zip file. Copy or compress it again.") from None


def data_members(archive: zipfile.ZipFile) -> list[str]:
    """The archive's files, less notes for people and the hidden files that macOS adds."""
    paths = {member.filename: PurePosixPath(member.filename) for member in archive.infolist() if not member.is_dir()}
    return [member for member, path in paths.items() if not path.name.lower().startswith((".", *_NOTES))]


def listed(members: list[str]) -> str:
    return ", ".join(members[:MEMBERS_SHOWN]) + ", …" * (len(members) > MEMBERS_SHOWN) or "no file"


@contextmanager
def extracted(name: str, archive: zipfile.ZipFile, member: str) -> Iterator[Path]:
    """A member as a temporary file, since the readers go through a file more than once."""
    entry = archive.getinfo(member)
    require_unpacked_size(name, entry.compress_size, entry.file_size)  # zipfile reads no more than file_size
    with tempfile.TemporaryDirectory() as folder:
        try:
            path = archive.extract(entry, folder)
        except RuntimeError:
            raise PessimixError(f"{name} has a password or an unusual compression. Unpack it first.") from None
        yield Path(path)
