"""A hash of the source that a module runs, which DVC cannot see inside an installed package."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from pessimix.files import file_sha256
from pessimix.installation import PACKAGE

# Editing these changes no stage's output, so it reruns nothing. The schema's effect shows in the params' stamps.
WITHOUT_EFFECT = (
    "pessimix.console",
    "pessimix.errors",
    "pessimix.limits",
    "pessimix.progress",
    "pessimix.tracking",
    "pessimix.config.params",
    "pessimix.api.monitor",
    "pessimix.training.methods.registry",
)


def source_hashes(module: str) -> dict[str, str]:
    """Module -> hash, for this module and every one of the package that it imports, at any depth."""
    found: set[str] = set()
    waiting = {module}
    while waiting:
        found |= waiting
        waiting = {imported for name in waiting for imported in _imports(name)} - found
    return {name: text_hash(_path(name)) for name in sorted(found)}


def folder_hashes(folder: Path) -> dict[str, str]:
    """A local encoder's files. A hub name is no folder, and has none."""
    return {path.name: file_sha256(path) for path in sorted(folder.glob("*")) if path.is_file()}


def text_hash(path: Path) -> str:
    """The same on every system, whatever line ends its checkout has."""
    return hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()[:20]


def _path(module: str) -> Path:
    return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _imports(module: str) -> set[str]:
    names = set()
    for node in ast.walk(ast.parse(_path(module).read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
    ours = {name for name in names if name.startswith("pessimix.") and not name.startswith(WITHOUT_EFFECT)}
    return {name for name in ours if _path(name).is_file()}
