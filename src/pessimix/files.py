"""Writing and hashing files so that equal content always gives equal bytes."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL = ".partial-"


def write_json(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, which takes the place of `path` only once it is whole."""
    # Always the same name, so that the next attempt clears what a killed one left.
    scratch = path.with_name(PARTIAL + path.name)
    shutil.rmtree(scratch, ignore_errors=True)
    folder = scratch / "new"
    try:
        folder.mkdir(parents=True)
        yield folder
        if path.exists():
            shutil.move(path, scratch / "old")
        folder.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
