import csv
import gzip
import json
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_files import COLUMNS, INPUTS, read, saved, workbook, zipped

from pessimix.data.labelled import read_labelled
from pessimix.data.reading import read_chunks, read_table
from pessimix.data.rows import RECORD, MissingColumn, ReadOptions
from pessimix.data.tables import labelled_table
from pessimix.errors import PessimixError
from pessimix.limits import MAX_CELL_CHARACTERS

ROWS = [["null", "NA"], ["007", "None"], ['Say "hi", café;\tnow', "1"], ["two\nlines", "no"], ["=1+1", "yes"]]
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]


CLEAN = saved([COLUMNS, *ROWS], lineterminator="\n")
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SAME_TABLE = {
    "clean.csv": CLEAN,
    "UPPER.CSV": CLEAN,
    "byte-order-mark.csv": "\ufeff" + CLEAN,
    "crlf.csv": saved([COLUMNS, *ROWS]),
    "no-last-newline.csv": CLEAN.rstrip(),
    "semicolons.csv": saved([COLUMNS, *ROWS], delimiter=";"),
    "sep-line.csv": "sep=;\n" + saved([COLUMNS, *ROWS], delimiter=";"),
    "tabs.csv": saved([COLUMNS, *ROWS], delimiter="\t"),
    "all-quoted.csv": saved([COLUMNS, *ROWS], quoting=csv.QUOTE_ALL),
    "blank-rows.csv": saved([[], COLUMNS, ["", ""], *ROWS[:2], [], [" "], *ROWS[2:], []]),
    "title.csv": saved([["Tickets, March"], ["Text", ""], [], COLUMNS, *ROWS]),
    "header-spelling.csv": saved([[" Text\xa0", "LABEL "], *ROWS]),
    "header-again.csv": saved([COLUMNS, *ROWS[:2], COLUMNS, *ROWS[2:]]),
    "other-columns.csv": saved([["", "label", "text", ""], *[[7, b, a, ""] for a, b in ROWS]]),
    "spare-delimiters.csv": saved([COLUMNS, *[[*row, ""] for row in ROWS]]),
    "spreadsheet.tsv": saved([COLUMNS, *ROWS], delimiter="\t"),
    "zipped.csv.gz": gzip.compress(CLEAN.encode()),
    "doubled-line-ends.csv": saved([COLUMNS, *ROWS], lineterminator="\r\r\n"),
    "archive.zip": zipped({"README.txt": "Hello", "v1/rows.csv": CLEAN, "__MACOSX/v1/._rows.csv": "\0"}),
    "archive.jsonl.zip": zipped({"rows.jsonl.gz": gzip.compress(JSON_LINES.encode())}),
    "lines.jsonl": "\ufeff" + JSON_LINES.replace("}\n", "}\r\n\r\n"),
    "key-spelling.jsonl": JSON_LINES.replace('"text"', '"Text "', 1),
    "zipped.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "list.json": json.dumps(RECORDS, indent=2),
    "lines.json": JSON_LINES,
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "pandas.json": pd.DataFrame(RECORDS).to_json(),
    "columns.json": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "book.xlsx": workbook(Notes=[["Read me"]], Data=[["Tickets"], [], ["Text", "Label"], *ROWS, []]),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_file_as_people_save_it_gives_the_clean_table(write, name):
    assert read(write(name, SAME_TABLE[name])) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\ncafé,a\n".encode("cp1252"), "not utf-8 text.*--encoding"),
        ("a.tsv", "text\tlabel\nx\ta\n".encode("utf-16"), "--encoding"),
        ("a.csv", "text,label\nfine,a\nwell, well,b\n", "row 3: expected 2 cells.*found 3"),
        ("a.csv", "text,label,note\nfine,a,\nwell, well,b,\n", "row 3: expected 3 cells.*found 4"),
        ("a.csv", 'text,label\nfine,a\n"open,b\nnext,a\n', "row 3: .*--quoting"),
        ("a.tsv", "text\tlabel\nfirst\nsecond\ta\n", "row 2: expected 2 cells.*found 1"),
        ("a.tsv", 'text\tlabel\nfine\ta\n"well, well"\tb\n', "row 3: .*--quoting"),
        ("a.csv", "text,label,label\nx,a,b\n", 'more than one column "label"'),
        ("a.csv", "\n\n", "is empty"),
        ("a.csv", f"text,label\n{'x' * (MAX_CELL_CHARACTERS + 1)},a\n", "row 2.*the limit is 100,000"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "not a whole gzip file"),
        ("a.jsonl", '{"text": "x", "label": "a"}\n{"text": "y"\n', "line 2"),
        ("a.jsonl", '{"text": "x", "label": ["a", "b"]}\n', 'row 1, column "label".*found a list of 2.*use repair'),
        ("a.jsonl", '{"text": "\\ud83d", "label": "a"}\n', "row 1.*broken character"),
        ("a.jsonl", "", "is empty"),
        ("a.json", '["x", "y"]', "row 1: expected an object"),
        ("a.json", '[{"text": "x",]', "not valid JSON.*line 1"),
        ("a.parquet", "text,label\n", "not a whole Parquet file"),
        ("a.xlsx", "text,label\n", "not a whole xlsx workbook"),
        ("a.xlsx", workbook(May=[COLUMNS], June=[COLUMNS]), "several sheets: May, June.*--sheet"),
        ("a.zip", zipped({"train.csv": CLEAN, "test.csv": CLEAN}), "holds train.csv, test.csv.*Unpack it"),
        ("a.zip", CLEAN, "not a whole zip file"),
        ("a.zip", zipped({"rows.csv": "text,label\nx\n"}), "rows.csv in .*a.zip, row 2"),
        ("a.jsonl", '{"text": "é"}\n\n'.encode() + b'{"text": "\x92"}', "not utf-8 text: it has the byte 0x92"),
        ("a.csv", b"Title\n\xff\ntext,label\n", "the byte 0xFF"),
        ("a.xls", "", "ends in .xls.*Save it as"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_broken_or_ambiguous_file_names_the_cause(write, name, content, message):
    with pytest.raises(PessimixError, match=message):
        read(write(name, content))


@pytest.mark.parametrize(
    ("name", "content", "options", "text"),
    [
        ("a.csv", "text,label\ncafé,a\n".encode("cp1252"), {"encoding": "cp1252"}, "café"),
        ("a.txt", "text\tlabel\ncafé\ta\n".encode("utf-16"), {"encoding": "utf-16"}, "café"),
        ("a.tsv", 'text\tlabel\n"x, y"\ta\n', {"quoting": "double"}, "x, y"),
        ("a.tsv", 'text\tlabel\n"x, y"\ta\n', {"quoting": "none"}, '"x, y"'),
        ("a.csv", "text~label\nx~a\n", {"delimiter": "~"}, "x"),
        ("a.csv", "title\n" * 60 + "text,label\nx,a\n", {"header_row": 61}, "x"),
        ("a.xlsx", workbook(May=[COLUMNS], June=[COLUMNS, ["x", "a"]]), {"sheet": "june"}, "x"),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_an_option_settles_it(write, name, content, options, text):
    assert read(write(name, content), **options) == [[text, "a"]]


@pytest.mark.parametrize("option", [{"encoding": "hex"}, {"delimiter": ";;"}, {"quoting": "all"}, {"header_row": 0}])
def test_a_wrong_option_is_named(option):
    with pytest.raises(PessimixError, match="--" + next(iter(option)).replace("_", "-")):
        ReadOptions(**option)


def test_unbalanced_quotes_in_a_tsv_swallow_no_rows(write):
    rows = [['"Open quote', "a"], ["plain", "b"], ['"Whole quote"', "a"], ['closing"', "b"]]
    assert read(write("a.tsv", "\n".join(map("\t".join, [COLUMNS, *rows])))) == rows


def test_a_space_after_each_comma_does_not_hide_quotes(write):
    assert read(write("a.csv", 'label, text\na, "x, y"\n')) == [["x, y", "a"]]


def test_a_title_or_a_text_that_reads_like_the_header_is_not_guessed_at(write):
    assert read(write("a.csv", "text\nfirst\ntext\n"), ["text"]) == [["first"], ["text"]]
    path = write("a.csv", "Text\ntext;id\nfirst;1\n")
    with pytest.raises(PessimixError, match=r"row 1 and row 2 could each be the header.*--header-row"):
        read(path, ["text"])
    assert read(path, ["text"], header_row=1) == [["text;id"], ["first;1"]]
    assert read(path, ["text"], header_row=2) == [["first"]]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_missing_column_lists_those_that_exist(write, delimiter):
    path = write("reviews.csv", saved([["Export"], ["id", "review", "stars"], [1, "a, b", 5]], delimiter=delimiter))
    with pytest.raises(MissingColumn) as caught:
        read_table(path, ["review", "label"], name="reviews.csv")
    assert str(caught.value) == 'reviews.csv has no column "label". Its columns are id, review, stars.'
    assert caught.value.column == "label"


def test_rows_are_numbered_as_a_spreadsheet_shows_them(write, capsys):
    path = write("a.csv", 'Title\ntext,label\n"two\nlines",a\n\nx,b\ny,b\n')
    assert [chunk.index.tolist() for chunk in read_chunks(path, COLUMNS, chunk_rows=2)] == [[3, 5], [6]]
    assert "row 1: skipped" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [("a.csv", "text,label\n", "x,a\n"), ("a.jsonl", "", '{"text": "x", "label": "a"}\n')],
)
def test_the_first_chunk_comes_before_the_end_is_read(write, name, head, row):
    chunks = read_chunks(write(name, head + row * 5000 + '"broken\n'), COLUMNS, chunk_rows=10)
    assert len(next(chunks)) == 10
    with pytest.raises(PessimixError):
        list(chunks)


def test_numbers_and_missing_values_become_text(write):
    lines = '{"text": 12345678901234567890, "label": 1.10}\n{"text": null, "label": true}\n{"text": NaN}\n'
    assert read(write("a.jsonl", lines)) == [["12345678901234567890", "1.10"], ["", "true"], ["", ""]]
    parquet = pd.DataFrame({"text": ["x", None], "label": [1.0, float("nan")]}).to_parquet()
    assert read(write("a.parquet", parquet)) == [["x", "1.0"], ["", ""]]
    assert read(write("a.xlsx", workbook(A=[COLUMNS, [2024, 1.0], ["x"]]))) == [["2024", "1"], ["x", ""]]


def test_a_labelled_file_has_fixed_column_names_and_one_spelling(write):
    path = write("a.csv", "Stars,Second,First\n1,b,a\n1.0,d,c\n")
    table = read_labelled(path, ["first", "second"], "stars", ReadOptions())
    assert table.to_dict("list") == {"text_a": ["a", "c"], "text_b": ["b", "d"], "label": ["1", "1"]}
    with pytest.raises(PessimixError, match="a column each"):
        read_labelled(path, ["stars"], "Stars", ReadOptions())


def test_a_byte_that_is_not_text_is_shown_with_what_comes_before_it(write):
    with pytest.raises(PessimixError, match=r'the byte 0xA3 after "negative,It cost ".*retype.*--encoding'):
        read(INPUTS / "one-stray-byte.csv")
    with pytest.raises(PessimixError, match=r"not windows-1252 text: it has the byte 0x9D.*utf-8"):
        read(write("a.csv", "text,label\n“x”,a\n"), encoding="windows-1252")
    with pytest.raises(PessimixError, match="not utf-16 text"):
        read(write("a.csv", CLEAN), encoding="utf-16")


def test_a_text_column_is_refused_only_if_it_is_empty_in_every_chunk(write):
    rows = "text,label\n,a\n ,b\n"
    with pytest.raises(PessimixError, match=r'a\.csv has no text in any row of "text"'):
        read_table(write("a.csv", rows), COLUMNS, text=["text"])
    chunks = read_chunks(write("a.csv", rows + "x,a\n"), COLUMNS, chunk_rows=2, text=["text"])
    assert [len(labelled_table(chunk, ["text"], "label", "a.csv")) for chunk in chunks] == [2, 1]


WITH_OTHERS = pd.DataFrame({"Text": ["x", "y"], "text_a": ["007", "NA"], "age": pd.array([70, None], "Int64")})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", WITH_OTHERS.to_csv(index=False)),
        ("a.jsonl", '{"Text": "x", "text_a": "007", "age": 70}\n{"text": "y", "text_a": "NA"}\n'),
        ("a.parquet", WITH_OTHERS.assign(embedding=[[0.5, 1.0]] * 2).to_parquet()),
        ("a.xlsx", workbook(A=[list(WITH_OTHERS), ["x", "007", 70], ["y", "NA"]])),
    ],
    ids=["csv", "jsonl", "parquet", "xlsx"],
)
def test_the_other_columns_come_as_text_or_in_whole_rows(write, name, content):
    table = read_table(write(name, content), ["text"], chunk_rows=1, keep="columns")
    assert table.to_dict("list") == {"text": ["x", "y"], "text_a": ["007", "NA"], "age": ["70", ""]}
    first = read_table(write(name, content), ["text"], keep="records")[RECORD].iloc[0]
    assert (first["Text"], first["text_a"], first["age"]) == ("x", "007", "70" if name == "a.csv" else 70)


def test_a_column_that_is_only_carried_along_stops_nothing(write):
    line = json.dumps({"text": "x", "tags": ["a", "b"], "half": "\ud83d", "page": "x" * (MAX_CELL_CHARACTERS + 1)})
    row = read_table(write("a.jsonl", line), ["text"], keep="columns").iloc[0]
    assert (row["tags"], row["half"], len(row["page"])) == ("(not one value)", "?", MAX_CELL_CHARACTERS + 1)


def test_pandas_object_of_columns_keeps_its_order_and_its_whole_numbers(write):
    table = pd.DataFrame({"text": list("abcdefghijkl"), "label": pd.array([*range(11), None], "Int64")})
    assert read(write("a.json", table.astype(object).to_json())) == [
        *([text, str(number)] for number, text in enumerate("abcdefghijk")),
        ["l", ""],
    ]


def test_empty_texts_are_dropped_and_counted_but_empty_labels_stay(write, capsys):
    path = write("a.csv", "first,second,label\n ,b,x\na,,x\na,b,\nc,d,y\n")
    options = ReadOptions(drop_empty=True)
    assert read_labelled(path, ["first", "second"], "label", options)["label"].to_dict() == {4: "", 5: "y"}
    assert "dropped 2 of 4 rows" in capsys.readouterr().err
    chunks = read_chunks(path, ["first", "second"], options, chunk_rows=1, text=["second"])
    assert [chunk.index.tolist() for chunk in chunks] == [[2], [4], [5]]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.text('a ,;|\t"\n\r\\é', max_size=8), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_exactly_or_refused(texts, delimiter):
    rows = [[text, "a"] for text in texts]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csv")
        path.write_bytes(saved([COLUMNS, *rows], delimiter=delimiter).encode())
        try:
            assert read(path) == rows
        except PessimixError:
            assert delimiter == "\t" and read(path, quoting="double") == rows
