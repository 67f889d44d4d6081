"""A text file's lines, each within the limit on length and free of stray bytes."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

from pessimix import limits
from pessimix.data.rows import option, shorten
from pessimix.data.unpacking import open_bytes

CHARACTERS_SAMPLED = 2**20
# Python's surrogateescape turns each byte that it cannot decode into one of these.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_USUAL_ENCODINGS = {
    "utf-8": "most programs save utf-8",
    "cp1252": "Excel on Windows saves CSV as cp1252",
    "utf-16": '"Unicode text" is utf-16',
}


class BadLine(Exception):
    """Says what is wrong and what to do. The reader adds the place, since only it knows how rows are counted."""


def read_lines(path: Path, encoding: str, longest: int | None = None) -> Iterator[str]:
    """Lines keep their endings."""
    longest = longest or limits.MAX_ROW_CHARACTERS
    is_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    accented = blank_run = 0
    with io.TextIOWrapper(open_bytes(path), "utf-8-sig" if is_utf8 else encoding, "surrogateescape", "") as file:
        while line := file.readline(longest + 1):
            if len(line) > longest:
                raise BadLine(f"it is past the limit of {longest:,} characters. Check that it is the right file.")
            blank_run = blank_run + 1 if line.isspace() else 0
            if blank_run > limits.MAX_SHEET_ROWS:
                raise BadLine(f"the blank lines are past the limit of {limits.MAX_SHEET_ROWS:,} in a row. Remove them.")
            if not line.isascii():
                if stray := _STRAY_BYTE.search(line):
                    is_alone = is_utf8 and _others_decode(accented, file.read(CHARACTERS_SAMPLED))
                    raise BadLine(_describe_stray_byte(stray, encoding, is_alone))
                accented += 1
            yield line


def encoding_advice(failed: str) -> str:
    others = [advice for name, advice in _USUAL_ENCODINGS.items() if name != codecs.lookup(failed).name]
    return f"Name its encoding with {option('encoding')}: {'; '.join(others)}."


def _others_decode(accented_before: int, text_after: str) -> bool:
    """Whether most lines that go beyond ASCII are sound, so that another encoding would garble them."""
    broken = [bool(_STRAY_BYTE.search(line)) for line in text_after.splitlines() if not line.isascii()]
    return accented_before + broken.count(False) > broken.count(True)


def _describe_stray_byte(stray: re.Match[str], encoding: str, is_alone: bool) -> str:
    before = stray.string[max(0, stray.start() - 20) : stray.start()]
    place = f', after "{shorten(before)}",' if before else ""
    problem = f"the byte 0x{ord(stray[0]) - 0xDC00:02X}{place} is not {encoding} text."
    if is_alone:
        return f"{problem} Other rows are, so retype that character or remove the row."
    return f"{problem} The file may be saved another way. {encoding_advice(encoding)}"
