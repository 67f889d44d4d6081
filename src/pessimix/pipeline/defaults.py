"""Writing the defaults into params.yaml, since DVC refuses to run a stage whose listed params are missing.

Text is only inserted. A YAML library that loads and dumps the file would indent it anew and drop some comments.
"""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from pessimix.config.params import Params, merged, parse_settings
from pessimix.errors import PessimixError, inform
from pessimix.files import PARTIAL
from pessimix.training.methods.registry import method_class

Edit = tuple[int, int, str]  # the text to put from one index to another


def method_settings(name: str, values: dict[str, Any] | None) -> dict[str, Any]:
    """Every setting of a listed method, checked."""
    return asdict(parse_settings(method_class(name), values or {}, f"methods.{name} in params.yaml"))


def write_defaults(params: Params, path: Path = Path("params.yaml")) -> None:
    """Add each key that the file lacks."""
    text = path.read_bytes().decode()
    given, every_key = yaml.safe_load(text), params.model_dump()
    every_key["methods"] = {name: method_settings(name, values) for name, values in params.methods.items()}
    every_key |= {"floors": {}, "ceilings": {}}  # their names may be spelled nested or dotted
    if not (missing := _missing(given, every_key)):
        return
    line_end = "\r\n" if "\r\n" in text else "\n"
    text = text.removesuffix(line_end) + line_end
    # From the end, so that the indexes hold. A section's own keys then land before those of the section round it.
    for start, end, addition in sorted(_edits(text, yaml.compose(text), given, missing), key=lambda edit: -edit[0]):
        text = text[:start] + addition.replace("\n", line_end) + text[end:]
    # An override that is an alias of a shared section gains the same values as that section, which changes nothing.
    if yaml.safe_load(text) | {"overrides": None} != merged(given, missing) | {"overrides": None}:
        raise PessimixError(
            f"DVC needs these keys in {path}, and its aliases keep Pessimix from adding them. Add them yourself: "
            + _in_braces(missing)
        )
    draft = path.resolve().with_name(PARTIAL + path.name)
    draft.write_bytes(text.encode())
    draft.replace(path.resolve())
    inform(f"Added the missing keys of {', '.join(missing)} to {path} with their defaults, so that DVC can track them.")


def _missing(given: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    missing = {}
    for key, value in values.items():
        if key not in given:
            missing[key] = value
        elif isinstance(value, dict) and (inner := _missing(given[key] or {}, value)):
            missing[key] = inner
    return missing


def _edits(text: str, section: Any, given: dict[str, Any], missing: dict[str, Any]) -> Iterator[Edit]:
    if new := {key: value for key, value in missing.items() if key not in given}:
        yield _addition(text, section, new)
    for key, value in section.value:
        if key.value in missing and given[key.value] is None:  # a method listed with no settings
            yield key.end_mark.index, value.end_mark.index, f": {_in_braces(missing[key.value])}"
        elif key.value in missing:
            yield from _edits(text, value, given[key.value], missing[key.value])


def _addition(text: str, section: yaml.MappingNode, new: dict[str, Any]) -> Edit:
    if section.flow_style:
        place = text.index("{", section.start_mark.index) + 1
        return place, place, _in_braces(new)[1:-1] + (", " if section.value else "")
    indent = " " * section.value[0][0].start_mark.column
    # The section's end mark is at the next key, past the blank lines and comments that belong to that one.
    lines = text[: section.end_mark.index].splitlines(keepends=True)
    while not (lines[-1].strip() and lines[-1].startswith(indent)):
        lines.pop()
    place = sum(map(len, lines))
    return place, place, textwrap.indent(yaml.safe_dump(new, sort_keys=False), indent)


def _in_braces(values: dict[str, Any]) -> str:
    return yaml.safe_dump(values, default_flow_style=True, sort_keys=False, width=math.inf).strip()
