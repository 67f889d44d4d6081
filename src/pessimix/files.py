"""Writing and hashing files so that equal content always gives equal bytes."""

import hashlib
import json
import os
import shutil
import stat
from pathlib import Path
from typing import Any

from pessimix.errors import PessimixError

PARTIAL = ".partial-"


def write_json(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_hashes(folder: Path) -> dict[str, str]:
    """Of the files directly inside it. A hub model's name is no folder, and has none."""
    return {path.name: file_sha256(path) for path in sorted(folder.glob("*")) if path.is_file()}


def link_tree(source: Path, target: Path) -> None:
    """A copy of a folder that takes no more disk, wherever the file system has hard links."""

    def link(file: str, place: str) -> None:
        try:
            os.link(file, place)
        except OSError:
            shutil.copyfile(file, place)

    shutil.copytree(source, target, copy_function=link)


def fingerprint(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def show_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def give_usual_mode(folder: Path) -> None:
    """Give every file the mode of a new one. safetensors ignores the umask, so only the owner could load a model."""
    probe = folder / f"{PARTIAL}mode"  # reading the umask would mean changing it, for every thread
    probe.touch()
    mode = probe.stat().st_mode
    probe.unlink()
    for path in folder.rglob("*"):
        if stat.S_ISREG(found := path.lstat().st_mode) and found != mode:
            path.chmod(stat.S_IMODE(mode))


def require_empty(folder: str | Path) -> Path:
    if Path(folder).exists() and any(Path(folder).iterdir()):
        raise PessimixError(f"{folder} is not empty. Save the model in a new folder.")
    return Path(folder)
