"""Tables as the programs of users save them."""

import csv
import io
import zipfile
from pathlib import Path

from openpyxl import Workbook

from pessimix.data.reading import read_table
from pessimix.data.rows import ReadOptions

INPUTS = Path(__file__).parent / "fixtures" / "inputs"  # made-up rows
COLUMNS = ["text", "label"]


def saved(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for cells in sheet for cell in cells if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(buffer)
    return buffer.getvalue()


def read(path, columns=COLUMNS, **options):
    return read_table(path, columns, ReadOptions(**options)).to_numpy().tolist()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()
