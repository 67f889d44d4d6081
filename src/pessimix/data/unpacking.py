"""Opening plain, gzip and zip files, within the limits on what they hold."""

import codecs
import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from pessimix import limits
from pessimix.data.rows import Request, option
from pessimix.errors import PessimixError
from pessimix.names import shorten

BLOCK_BYTES = 2**20
_WITH_MARK = {"utf-8": "utf-8-sig"}  # which also takes a byte-order mark


class PastLimit(Exception):
    """Says which limit. The reader adds the place, since only it knows how rows are counted."""


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_suffix(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def open_file(path: Path, mode: str = "rb", **keywords: Any) -> IO[Any]:
    return cast(IO[Any], (gzip.open if is_gzip(path) else open)(path, mode, **keywords))


@contextmanager
def open_text(request: Request, newline: str | None = None) -> Iterator[IO[str]]:
    encoding = codecs.lookup(request.options.encoding).name
    try:
        with open_file(request.path, "rt", encoding=_WITH_MARK.get(encoding, encoding), newline=newline) as file:
            yield file
    except UnicodeError as error:
        raise PessimixError(
            f"{request.name} is not {request.options.encoding} text: {_undecoded(error)}. If that is a stray one, "
            f"retype it. Otherwise name the file's encoding with {option('encoding')}: most programs save utf-8, Excel "
            'on Windows saves CSV as cp1252, and its "Unicode text" is utf-16.'
        ) from None


def _undecoded(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    before = error.object[: error.start].rpartition(b"\n")[2][-30:].decode(errors="ignore")
    return f"it has the byte 0x{error.object[error.start]:02X}" + f' after "{shorten(before)}"' * bool(before)


def read_lines(request: Request) -> Iterator[str]:
    """Lines keep their endings."""
    blank = 0
    with open_text(request, newline="") as file:
        while line := file.readline(limits.MAX_ROW_CHARACTERS + 1):
            if len(line) > limits.MAX_ROW_CHARACTERS:
                raise PastLimit(f"it is past the limit of {limits.MAX_ROW_CHARACTERS:,} characters")
            if (blank := blank + 1 if line.isspace() else 0) > limits.MAX_SHEET_ROWS:
                raise PastLimit(f"the blank lines are past the limit of {limits.MAX_SHEET_ROWS:,} in a run")
            yield line


def unpacked_size(request: Request) -> int:
    """gzip records no reliable size, so such a file is unpacked to count it, and refused once it is too large."""
    if not is_gzip(request.path):
        return request.path.stat().st_size
    try:
        with request.path.open("rb") as packed, gzip.open(packed) as file:
            while file.read(BLOCK_BYTES):
                require_unpacked_size(request.name, packed.tell(), file.tell())
            return file.tell()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise PessimixError(f"{request.name} is not a whole gzip file. Copy or compress it again.") from None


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
