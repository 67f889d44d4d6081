"""A hash of the code that a module runs, which DVC cannot see inside an installed package."""

import ast
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from pessimix.files import file_sha256, fingerprint, read_json, write_json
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
NO_CODE = fingerprint({"Module": {}})

_by_source: dict[str, tuple[str, list[str]]] = {}


@contextmanager
def remembering(folder: Path) -> Iterator[None]:
    """Parsing the package takes seconds, on every `dvc repro`. So what it found is kept, by each file's bytes."""
    path = folder / f"code-{text_hash(Path(__file__))}.json"
    with suppress(OSError, ValueError):
        _by_source.update(read_json(path))
    known = len(_by_source)
    yield
    if len(_by_source) > known:
        write_json(path, _by_source)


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
    return _parsed(module)[0]


@cache
def _imports(module: str) -> set[str]:
    """The modules and packages with code that this one imports. A package that is only a docstring has none."""
    names = {module.rpartition(".")[0], *_parsed(module)[1]}
    ours = {name for name in names if name.startswith("pessimix.") and has_effect(name)}
    return {name for name in ours if _module_hash(name) != NO_CODE}


def _parsed(module: str) -> tuple[str, list[str]]:
    """Its hash, and the names that it imports."""
    source = _source(module)
    if (key := hashlib.sha256(source).hexdigest()) not in _by_source:
        names = set()
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
        _by_source[key] = syntax_hash(source), sorted(names)
    return _by_source[key]


def has_effect(module: str) -> bool:
    return not any(f"{module}.".startswith(f"{name}.") for name in WITHOUT_EFFECT)
