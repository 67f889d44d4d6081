"""Blank rows, columns without a name, and files with no header."""

import pytest
from saved_files import INPUTS, read, saved, workbook

from pessimix.data.reading import read_table
from pessimix.errors import PessimixError

TEXTS = ["great day", "", "awful day", "", "so so"]
WITH_GAPS = {
    "quoted.csv": (INPUTS / "one-column-with-gaps.csv").read_bytes(),
    "blank-lines.csv": "text\r\ngreat day\r\n\r\nawful day\r\n \r\nso so\r\n\r\n\r\n",
    "spare-delimiter.csv": "text,\ngreat day,\n,\nawful day,\n,\nso so,\n,\n",
    "doubled-line-ends.csv": saved([["text"], *zip(TEXTS)], lineterminator="\r\r\n"),
    "blank-lines.txt": "\n".join(["text", *TEXTS, ""]),
    "book.xlsx": workbook(A=[["text"], *[[text or None] for text in TEXTS], [None], [" "]]),
}


@pytest.mark.parametrize("name", WITH_GAPS)
def test_in_one_column_a_gap_is_a_row_but_blank_lines_at_the_end_are_not(write, name):
    assert read_table(write(name, WITH_GAPS[name]), ["text"])["text"].to_dict() == dict(enumerate(TEXTS, start=2))


def test_a_blank_line_that_becomes_a_row_is_reported(write, capsys):
    read(write("a.csv", WITH_GAPS["blank-lines.csv"]), ["text"])
    assert "row 3 and 1 more: blank, so read as an empty text" in capsys.readouterr().err


def test_an_empty_cell_that_was_written_out_counts_first_and_last(write):
    assert read(write("a.csv", 'text\n""\nx\n""\n\n'), ["text"]) == [[""], ["x"], [""]]


def test_among_several_columns_a_blank_row_is_skipped_aloud(write, capsys):
    assert read(write("a.csv", "id,text\n1,x\n,\n\n2,\n3,y\n,\n"), ["text"]) == [["x"], [""], ["y"]]
    assert "row 3 and 1 more: blank, so skipped." in capsys.readouterr().err


def test_text_in_columns_with_no_name_is_reported(write, capsys):
    assert len(read(INPUTS / "text-spills-over.csv", ["v2", "v1"], encoding="cp1252")) == 60
    assert "row 6: text in a column with no name" in capsys.readouterr().err
    read(write("a.xlsx", workbook(A=[["label", "text"], *[["a", "x", "more"]] * 7])))
    assert "row 2 and 6 more: text" in capsys.readouterr().err
    read(write("a.csv", "label,text,Unnamed: 2\na,x,\na,x,more\n"))
    assert "row 3: text" in capsys.readouterr().err
    read(write("a.csv", ",label,text,\n0,a,x,\n1,b,y,\n\n"))  # pandas' index, and a spare delimiter
    assert capsys.readouterr().err == ""


ROWS = [["1", "Well, well; well"], ["2", "Fine, thanks"], ["1", "Well, well; well"], ["2", "Good"]]
HEADERLESS = {
    "a.csv": saved(ROWS),
    "semicolons.csv": saved(ROWS, delimiter=";"),
    "sep-line.csv": "sep=;\n" + saved(ROWS, delimiter=";"),
    "spaced.csv": "".join(f'{label}, "{text}"\n' for label, text in ROWS),
    "a.tsv": saved(ROWS, delimiter="\t"),
    "a.xlsx": workbook(Empty=[], Data=ROWS),
}


@pytest.mark.parametrize("name", HEADERLESS)
def test_with_no_header_columns_are_numbered_from_one(write, name):
    path = write(name, HEADERLESS[name])
    assert read(path, ["1", "2"], no_header=True) == ROWS
    with pytest.raises(PessimixError, match=r'no column "3". Its columns are 1, 2\.$'):
        read(path, ["3", "1"], no_header=True)


@pytest.mark.parametrize("columns", [["text", "label"], ["3", "1"], ["2"], ["1"]])
def test_a_row_of_data_is_never_taken_for_the_header(columns):
    with pytest.raises(PessimixError, match="--no-header"):
        read(INPUTS / "no-header.csv", columns)


def test_numbers_may_still_be_the_names_in_a_header(write):
    assert read(write("a.csv", ",0,1\n0,x,a\n"), ["0", "1"]) == [["x", "a"]]
    assert read(write("a.csv", "id,1\n7,x\n"), ["1"], header_row=1) == [["x"]]


def test_with_no_header_an_unclear_delimiter_is_asked_for(write):
    lines = write("a.txt", "Well, well\nFine, thanks\n")
    for path, columns in ((lines, ["1"]), (write("a.csv", "a;x;3,5\nb;y;4,5\n"), ["2", "1"])):
        with pytest.raises(PessimixError, match="--delimiter"):
            read(path, columns, no_header=True)
    assert read(lines, ["1"], no_header=True, delimiter="tab") == [["Well, well"], ["Fine, thanks"]]
    assert read(write("a.txt", "Well, well\n\nFine\n"), ["1"], no_header=True) == [["Well, well"], [""], ["Fine"]]
    with pytest.raises(PessimixError, match="row 3: expected 2 cells"):
        read(write("a.csv", "a,x\nb,y\na,well, well\n"), ["2", "1"], no_header=True)
