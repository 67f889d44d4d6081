"""Where a project is, and the id by which a registry that it shares with others knows it."""

import os
import uuid
from pathlib import Path

ID_FILE = ".pessimix-project"


def project_root() -> Path:
    """`dvc exp run --temp` and `--queue` work in a copy that they then delete, and name the real project here."""
    return Path(os.environ.get("DVC_ROOT") or ".").resolve()


def write_project_id(root: Path) -> str:
    """Give the project an id unless it has one, and return it. Git carries it to every clone."""
    path = root / ID_FILE
    if not path.exists():
        path.write_text(f"{uuid.uuid4().hex}\n", encoding="utf-8")
    return path.read_text(encoding="utf-8-sig").strip()
