"""A hash of the code that a module runs, which DVC cannot see inside an installed package."""

import ast
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from pessimix.files import file_sha256, fingerprint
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
    "pessimix.pipeline.preloading",
    "pessimix.training.methods.registry",
)


def source_hashes(module: str) -> dict[str, str]:
    """Module -> hash, for this module and every one of the package that it imports, at any depth."""
    found: set[str] = set()
    waiting = {module}
    while waiting:
        found |= waiting
        waiting = {imported for name in waiting for imported in _imports(name)} - found
    return {name: _module_hash(name) for name in sorted(found)}


def syntax_hash(source: bytes) -> str:
    """The same whatever the comments, docstrings and layout are, and under every version of Python."""
    return fingerprint(_outline(ast.parse(source)))


def folder_hashes(folder: Path) -> dict[str, str]:
    """A model's or a local encoder's files. A hub name is no folder, and has none."""
    return {path.name: file_sha256(path) for path in sorted(folder.glob("*")) if path.is_file()}


def text_hash(path: Path) -> str:
    """The same on every system, whatever line ends its checkout has."""
    return hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()[:20]


def _outline(node: Any) -> Any:
    """A syntax tree as JSON. Empty fields are left out, since each version of Python adds some."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # some versions put empty strings between an f-string's parts
        return {"JoinedStr": [part for part in _outline(node.values) if part != "''"]}
    if isinstance(node, ast.AST):
        fields = {name: _outline(value) for name, value in ast.iter_fields(node)}
        return {type(node).__name__: {name: value for name, value in fields.items() if value not in (None, [])}}
    if isinstance(node, list):
        return [_outline(item) for item in node if not _does_nothing(item)]
    return node


def _does_nothing(node: Any) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


@cache
def _source(module: str) -> bytes:
    """Empty for a name that is no module, such as a function's."""
    place = PACKAGE.parent.joinpath(*module.split("."))
    path = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
    # On a file system that ignores case, the class `Recipe` would pass for a module `recipe`.
    return path.read_bytes() if module.islower() and path.is_file() else b""


@cache
def _module_hash(module: str) -> str:
    return syntax_hash(_source(module))


@cache
def _imports(module: str) -> set[str]:
    """The modules and packages with code that this one imports. A package that is only a docstring has none."""
    names = {module.rpartition(".")[0]}
    for node in ast.walk(ast.parse(_source(module))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
    ours = {name for name in names if name.startswith("pessimix.") and has_effect(name)}
    return {name for name in ours if _module_hash(name) != syntax_hash(b"")}


def has_effect(module: str) -> bool:
    return not any(f"{module}.".startswith(f"{name}.") for name in WITHOUT_EFFECT)
