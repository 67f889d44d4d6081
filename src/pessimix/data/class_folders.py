"""Reading a folder that holds a folder for each class, with a file for each text."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pessimix.data.rows import Record, Request
from pessimix.data.unpacking import open_text
from pessimix.errors import PessimixError
from pessimix.limits import MAX_CELL_CHARACTERS, MAX_ROW_CHARACTERS

_TEXT_ENDING = re.compile(r"|\.(txt|text|md|eml|\d+)", re.IGNORECASE)


def read_class_folders(request: Request) -> Iterator[Record]:
    for number, file in enumerate(class_files(request.name, request.path), start=1):
        name = f"{file.as_posix()} in {request.name}"
        with open_text(replace(request, path=request.path / file, name=name)) as opened:
            text = opened.read(MAX_ROW_CHARACTERS).rstrip("\n")
        if len(text) > MAX_CELL_CHARACTERS:
            raise PessimixError(f"{name} is past the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it.")
        yield number, {"text": text, "label": file.parent.name, "file": file.as_posix()}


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
