"""Writing the defaults into params.yaml, since DVC refuses to run a stage whose listed params are missing."""

import io
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.util import load_yaml_guess_indent

from pessimix.config.params import Params, parse_settings
from pessimix.errors import inform
from pessimix.files import PARTIAL
from pessimix.training.methods.registry import method_class


def method_settings(name: str, values: dict[str, Any] | None) -> dict[str, Any]:
    """Every setting of a listed method, checked."""
    return asdict(parse_settings(method_class(name), values or {}, f"methods.{name} in params.yaml"))


def write_defaults(params: Params, path: Path = Path("params.yaml")) -> None:
    """Add each key that the file lacks. Its values, order and comments stay."""
    text = path.read_text(encoding="utf-8-sig")
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 4096
    editor.representer.add_representer(
        type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    document, _, dash_offset = load_yaml_guess_indent(text, yaml=editor)
    every_key = params.model_dump()
    every_key["methods"] = {name: method_settings(name, values) for name, values in params.methods.items()}
    if "floors" in document:  # its names may be spelled nested or dotted
        del every_key["floors"]
    if added := _add_missing(document, every_key):
        editor.indent(sequence=(dash_offset or 0) + 2, offset=dash_offset or 0)
        editor.dump(document, completed := io.StringIO())
        draft = path.resolve().with_name(PARTIAL + path.name)
        draft.write_text(completed.getvalue(), encoding="utf-8")
        draft.replace(path.resolve())
        inform(f"Added the defaults of these keys to {path}, so that DVC can track them: {', '.join(added)}.")


def _add_missing(section: Any, values: dict[str, Any], prefix: str = "") -> list[str]:
    added: list[str] = []
    place = 0
    for key, value in values.items():
        if key not in section:
            # Inside a section new keys go first, because its last key carries the next section's comment.
            section.insert(place if prefix else len(section), key, value)
            place += 1
            added.append(prefix + key)
        elif isinstance(value, dict) and value and not section[key]:  # a method listed with no settings
            section[key] = value
            added.append(prefix + key)
        elif isinstance(value, dict) and value:
            added += _add_missing(section[key], value, f"{prefix}{key}.")
    return added
