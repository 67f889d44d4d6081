"""Adding the defaults to a params file. DVC runs no stage whose params are missing, and sets only a key that is there.

Text is only inserted. A YAML library that loads and dumps the file would indent it anew and drop some comments.
"""

import math
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from pessimix.config.params import Params, merged
from pessimix.config.yaml_files import load_typed_yaml
from pessimix.errors import PessimixError

Edit = tuple[int, int, str]  # the text to put from one index to another


def with_every_key(path: Path) -> str:
    """The file's text, with each key that it lacks."""
    every_key = Params.load(path).model_dump()
    every_key.update(methods={}, floors={}, ceilings={}, overrides={})  # the names under these are the user's
    text, given = path.read_bytes().decode(), load_typed_yaml(path, "params file")
    if not (missing := _missing(given, every_key)):
        return text
    line_end = "\r\n" if "\r\n" in text else "\n"
    text = text.removesuffix(line_end) + line_end
    # From the end, so that the indexes hold. A section's own keys then land before those of the section round it.
    for start, end, addition in sorted(_edits(text, yaml.compose(text), given, missing), key=lambda edit: -edit[0]):
        text = text[:start] + addition.replace("\n", line_end) + text[end:]
    with TemporaryDirectory() as scratch, suppress(PessimixError):
        (draft := Path(scratch, path.name)).write_bytes(text.encode())
        # An override that is an alias of a shared section gains that section's new values, which changes nothing.
        if load_typed_yaml(draft, "file") | {"overrides": None} == merged(given, missing) | {"overrides": None}:
            return text
    raise PessimixError(
        f"DVC needs these keys in {path}, and its aliases keep Pessimix from adding them. Add them yourself: "
        + _in_braces(missing)
    )


def _missing(given: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    missing = {}
    for key, value in values.items():
        if key not in given:
            missing[key] = value
        elif isinstance(value, dict) and (inner := _missing(given[key], value)):
            missing[key] = inner
    return missing


def _edits(text: str, section: Any, given: dict[str, Any], missing: dict[str, Any]) -> Iterator[Edit]:
    if new := {key: value for key, value in missing.items() if key not in given}:
        yield _addition(text, section, new)
    for key, value in section.value:
        if key.value in missing:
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
