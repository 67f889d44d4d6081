"""Reading a folder that holds a folder for each class, with a file for each text."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from pessimix import limits
from pessimix.data.lines import BadLine, read_lines
from pessimix.data.rows import Request, Row
from pessimix.errors import PessimixError

COLUMNS = ("text", "label", "file")
_TEXT_ENDING = re.compile(r"|\.(txt|text|md|eml|\d+)", re.IGNORECASE)


def read_class_folders(request: Request) -> Iterator[Row]:
    files = class_files(request.name, request.path)
    pick = request.picker(COLUMNS, request.positions(COLUMNS))
    for number, file in enumerate(files, start=1):
        yield number, pick((_text_of(request, file), file.parent.name, file.as_posix()))


def class_files(name: str, folder: Path) -> list[Path]:
    """Each text's path within the folder, in order. Files beside the class folders, such as a README, are left out."""
    files = [path.relative_to(folder) for inner in _visible(folder) if inner.is_dir() for path in _visible(inner)]
    misfits = [file for file in files if not (folder / file).is_file() or not _TEXT_ENDING.fullmatch(file.suffix)]
    if misfits or not files:
        found = f"holds {misfits[0].as_posix()}" if misfits else "has no files in subfolders"
        raise PessimixError(
            f"{name} is a folder that {found}. Expected a folder for each class with a file for each text, as in "
            "spam/1.txt. Name such a folder, or one file of rows."
        )
    return files


def copy_class_folders(name: str, folder: Path, target: Path) -> None:
    for file in class_files(name, folder):
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / file, target / file)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def _text_of(request: Request, file: Path) -> str:
    lines, length = [], 0
    try:
        for line in read_lines(request.path / file, request.options.encoding):
            lines.append(line)
            if (length := length + len(line.rstrip("\r\n"))) > limits.MAX_CELL_CHARACTERS:
                raise BadLine(f"it is past the limit of {limits.MAX_CELL_CHARACTERS:,} characters. Shorten it.")
    except BadLine as error:
        raise PessimixError(f"{file.as_posix()} in {request.name}: {error}") from None
    return "".join(lines).replace("\r\n", "\n").rstrip("\n")
