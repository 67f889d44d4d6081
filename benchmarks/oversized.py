"""Time and peak memory of `pessimix validate` on four small files that unpack or parse to far too much.

Exits with 1 unless each is refused, with a limit in the message, within the bounds below.
"""

import gzip
import io
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable
from itertools import chain, repeat
from pathlib import Path

from openpyxl import Workbook

MAX_SECONDS = 5
MAX_PEAK_BYTES = 2 * 10**9
MEGABYTE = b"x" * 10**6
SHEET = "xl/worksheets/sheet1.xml"


def write_long_line(path: Path) -> None:
    with gzip.open(path, "wb", compresslevel=6) as file:
        file.writelines(chain([b"text,label\n"], repeat(MEGABYTE, 2000), [b",a\n"]))


def write_many_commas(path: Path) -> None:
    path.write_bytes(b"text,label\nfine,a\n" + b"," * 20_000_000 + b"\n")


def write_workbook(path: Path, row_number: int, text: Iterable[bytes]) -> None:
    """A header, one ordinary row, and a last row that openpyxl would refuse to write."""
    book, small = Workbook(), io.BytesIO()
    for row in (["text", "label"], ["fine", "a"]):
        book.active.append(row)
    book.save(small)
    with zipfile.ZipFile(small) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name in set(source.namelist()) - {SHEET}:
            target.writestr(name, source.read(name))
        head, closing, tail = source.read(SHEET).partition(b"</sheetData>")
        opening = b'<row r="%d"><c t="inlineStr"><is><t>' % row_number
        with target.open(SHEET, "w") as sheet:
            sheet.writelines(chain([head, opening], text, [b"</t></is></c></row>", closing, tail]))


FILES = {
    "one-2-GB-line.csv.gz": write_long_line,
    "20-million-commas.csv": write_many_commas,
    "row-2-billion.xlsx": lambda path: write_workbook(path, 2_000_000_000, [b"last"]),
    "900-MB-cell.xlsx": lambda path: write_workbook(path, 3, repeat(MEGABYTE, 900)),
}


def is_refused_in_bounds(path: Path) -> bool:
    command = [sys.executable, "-c", "from pessimix.cli import main; main()", "validate", path.name]
    start = time.perf_counter()
    with subprocess.Popen(
        [*command, "--text", "text", "--label", "label"], cwd=path.parent, stderr=subprocess.PIPE, text=True
    ) as process:
        message = process.stderr.read().strip()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{path.name} ({path.stat().st_size / 1e3:,.0f} kB): {seconds:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, peak {peak / 1e6:,.0f} MB\n    {message}"
    )
    is_refused = os.waitstatus_to_exitcode(status) == 2 and "limit" in message
    return is_refused and seconds <= MAX_SECONDS and peak <= MAX_PEAK_BYTES


def main() -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for name, write in FILES.items():
            write(Path(folder, name))
            results.append(is_refused_in_bounds(Path(folder, name)))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
