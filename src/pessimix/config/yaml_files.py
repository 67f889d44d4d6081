"""Reading a user's YAML file within the stated limits, so that whatever is wrong gives one message."""

import io
import re
from pathlib import Path
from typing import Any, ClassVar

import yaml
from yaml.composer import Composer

from pessimix.errors import PessimixError
from pessimix.limits import MAX_YAML_BYTES, MAX_YAML_NESTING, MAX_YAML_VALUES


class _PastLimit(Exception):
    pass


class _CheckedComposer(Composer):
    """Refuses repeated keys, and measures each node as it would be with its aliases written out."""

    def __init__(self) -> None:
        self._open_nodes = 0
        self._sizes: dict[yaml.Node, tuple[int, int]] = {}  # values, levels

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        self._open_nodes += 1
        _require_levels(self._open_nodes - 1)
        is_alias = self.check_event(yaml.AliasEvent)  # type: ignore[attr-defined]
        node: Any = super().compose_node(parent, index)
        self._open_nodes -= 1
        if not is_alias:
            self._sizes[node] = self._measure(node)
        elif node not in self._sizes:
            raise _PastLimit(f"holds an alias inside the value that it names, on line {node.start_mark.line + 1}")
        return node

    def _measure(self, node: yaml.Node) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return 1, 0
        children = node.value
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
            children = [child for pair in node.value for child in pair]
        values = 1 + sum(self._sizes[child][0] for child in children)
        levels = 1 + max((self._sizes[child][1] for child in children), default=0)
        _require_levels(levels)
        if values > MAX_YAML_VALUES:
            raise _PastLimit(f"is past the limit of {MAX_YAML_VALUES:,} values, with its aliases written out")
        return values, levels


def _require_levels(levels: int) -> None:
    if levels > MAX_YAML_NESTING:
        raise _PastLimit(f"is nested past the limit of {MAX_YAML_NESTING} levels")


def _refuse_repeated_keys(mapping: yaml.MappingNode) -> None:
    """PyYAML would keep the last without a word."""
    lines: dict[str, int] = {}
    for key in (key for key, _ in mapping.value if isinstance(key, yaml.ScalarNode)):
        if key.value in lines:
            raise yaml.YAMLError(f'the key "{key.value}" comes twice, first on line {lines[key.value]}.')
        lines[key.value] = key.start_mark.line + 1


class _TextLoader(_CheckedComposer, yaml.BaseLoader):
    def __init__(self, stream: io.BytesIO) -> None:
        yaml.BaseLoader.__init__(self, stream)
        _CheckedComposer.__init__(self)


class _TypedLoader(_CheckedComposer, yaml.SafeLoader):
    """YAML 1.2, which DVC reads. PyYAML's 1.1 has yes and off as booleans, 010 as 8, 1:30 as 90 and 2e-5 as text."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def __init__(self, stream: io.BytesIO) -> None:
        yaml.SafeLoader.__init__(self, stream)
        _CheckedComposer.__init__(self)

    def construct_int(self, node: yaml.ScalarNode) -> int:
        return int(node.value.replace("_", ""), 0 if re.match(r"[-+]?0[box]", node.value) else 10)


_TYPES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(\d[\d_]*|0b[01_]+|0o[0-7_]+|0x[\da-fA-F_]+)",
    "float": r"[-+]?((\d[\d_]*(\.[\d_]*)?|\.\d[\d_]*)([eE][-+]?\d+)?|\.(inf|Inf|INF))|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
for _type, _pattern in _TYPES.items():
    _TypedLoader.add_implicit_resolver(f"tag:yaml.org,2002:{_type}", re.compile(f"({_pattern})$", re.ASCII), None)
_TypedLoader.add_constructor("tag:yaml.org,2002:int", _TypedLoader.construct_int)


def load_text_yaml(path: str | Path, what: str) -> Any:
    """Keeps every value as text, so that yes, no, 007 and null stay as written. An empty file gives None.

    `what` is the kind of file, such as "task card".
    """
    return _load(Path(path), what, _TextLoader)


def load_typed_yaml(path: str | Path, what: str) -> Any:
    """Gives numbers, booleans and None, as DVC does."""
    return _load(Path(path), what, _TypedLoader)


def _load(path: Path, what: str, loader: Any) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_YAML_BYTES + 1)
        if len(content) > MAX_YAML_BYTES:
            raise _PastLimit(f"is past the limit of {MAX_YAML_BYTES:,} bytes")
        # Given a stream, PyYAML does not quote the faulty line, which may hold a password.
        return yaml.load(io.BytesIO(content), loader)
    except FileNotFoundError:
        raise PessimixError(f"There is no {what} {path}. Write one, or check its name.") from None
    except OSError as error:
        raise PessimixError(f"The {what} {path} cannot be read: {error.strerror}. Check the path.") from None
    except _PastLimit as error:
        raise PessimixError(f"The {what} {path} {error}. Check that it is the right file.") from None
    except (yaml.YAMLError, ValueError) as error:  # `!!int x` raises ValueError
        raise PessimixError(f"The {what} {path} is not valid YAML: {_describe(error)}") from None


def _describe(error: Exception) -> str:
    problem = " ".join(str(error).replace('in "<file>", ', "on ").split())
    if isinstance(error, yaml.MarkedYAMLError):
        problem += '. Put quotes round any word that starts with #, @, *, &, ! or %, as in ["#tag", "@user"].'
    return problem
