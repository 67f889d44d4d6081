"""Each limit on input, made small. benchmarks/oversized.py measures files that are past the real ones."""

import gzip
import io
import json
import zipfile

import pandas as pd
import pytest
from saved_files import COLUMNS, read, workbook, zipped

from pessimix import limits
from pessimix.errors import PessimixError

HEADER, LONG = "text,label,other\n", "x" * 30_000
RECORD = {"text": "x", "label": "a"}


def renumbered(book, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    return zipped(parts | {sheet: parts[sheet].replace(b'<row r="%d"' % old, b'<row r="%d"' % new)})


WIDE_CELL = workbook(A=[[*COLUMNS, "other"], ["x", "a", LONG]])
# The limit, its small value, and a file that is past it and reads well without it.
CASES = {
    "line.csv": ("MAX_ROW_CHARACTERS", 1000, f"{HEADER}x,a,{LONG}\n"),
    "line.tsv": ("MAX_ROW_CHARACTERS", 1000, f"{HEADER}x,a,{LONG}\n".replace(",", "\t")),
    "lines-of-one-row.csv": ("MAX_ROW_CHARACTERS", 1000, HEADER + 'x,a,"' + "x\n" * 1000 + '"\n'),
    "line.jsonl": ("MAX_ROW_CHARACTERS", 1000, json.dumps(RECORD | {"other": LONG})),
    "row.xlsx": ("MAX_ROW_CHARACTERS", 1000, WIDE_CELL),
    "wide-row.csv": ("MAX_COLUMNS", 10, f"{HEADER}x,a{',' * 20}\n"),
    "wide-header.csv": ("MAX_COLUMNS", 10, f"text,label{',' * 20}\nx,a\n"),
    "wide.jsonl": ("MAX_COLUMNS", 10, json.dumps(RECORD | dict.fromkeys(range(20)))),
    "wide.parquet": ("MAX_COLUMNS", 10, pd.DataFrame([RECORD | dict.fromkeys("abcdefghij", 1)]).to_parquet()),
    "far-row.xlsx": ("MAX_SHEET_ROWS", 100, renumbered(workbook(A=[COLUMNS, ["x", "a"]]), 2, 101)),
    "blank-lines.csv": ("MAX_SHEET_ROWS", 100, HEADER + "\n" * 101 + "x,a,\n"),
    "whole.json": ("MAX_JSON_BYTES", 1000, json.dumps([RECORD | {"other": LONG}])),
    "whole.json.gz": ("MAX_JSON_BYTES", 1000, gzip.compress(json.dumps([RECORD | {"other": LONG}]).encode())),
    "deep.jsonl": ("MAX_JSON_NESTING", 3, json.dumps(RECORD | {"other": [[[1]]]})),
    "packed.csv.gz": ("MAX_UNPACKED_BYTES", 1000, gzip.compress(f"{HEADER}x,a,{LONG}\n".encode())),
    "packed.zip": ("MAX_UNPACKED_BYTES", 1000, zipped({"a.csv": f"{HEADER}x,a,{LONG}\n"})),
    "packed.xlsx": ("MAX_UNPACKED_BYTES", 1000, WIDE_CELL),
    "packed.parquet": ("MAX_UNPACKED_BYTES", 1000, pd.DataFrame([RECORD | {"b": LONG}]).to_parquet(compression="gzip")),
}


@pytest.mark.parametrize("name", CASES)
def test_a_file_past_a_limit_is_refused_with_that_limit(write, monkeypatch, name):
    limit, value, content = CASES[name]
    monkeypatch.setattr(limits, "MAX_UNPACKED_RATIO", 5)
    assert read(write(name, content)) == [["x", "a"]]
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(PessimixError, match=rf"limit (of|is) {value:,}\b|more than {value:,} bytes.*the limit"):
        read(write(name, content))


def test_a_long_file_of_ordinary_rows_meets_no_limit(write, monkeypatch):
    for limit in ("MAX_ROW_CHARACTERS", "MAX_UNPACKED_BYTES", "MAX_JSON_BYTES"):
        monkeypatch.setattr(limits, limit, 1000)
    rows = [[f"text {number}", "a"] for number in range(300)]
    table = pd.DataFrame(rows, columns=COLUMNS)
    files = {
        "a.csv.gz": gzip.compress(table.to_csv().encode()),
        "lines.json": table.to_json(orient="records", lines=True),
        "a.xlsx": workbook(A=[COLUMNS, *rows]),
    }
    assert all(read(write(name, content)) == rows for name, content in files.items())


def test_json_nested_past_what_python_can_parse_names_the_limit(write):
    with pytest.raises(PessimixError, match="limit of 200 levels"):
        read(write("a.json", "[" * 100_000 + "]" * 100_000))
