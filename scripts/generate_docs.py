"""Write the reference of the commands and the Python API from the code, and the notebook from the tutorial."""

import inspect
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import typer

import pessimix
from pessimix.cli import app

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- `make docs` writes the rest. -->\n"
SHARED_BY = 4  # a flag that so many commands have is described once
METHODS = {
    "Classifier": ["predict", "predict_proba", "save_pretrained"],
    "Scan": ["to_frame", "write"],
    "Audit": ["to_frame", "write"],
    "Comparison": ["to_frame", "write"],
}


def flag_line(flag: Any) -> str:
    has_default = flag.default is not None and flag.default is not False
    return f"- `{flag.opts[0]}`{f' ({flag.default})' * has_default}{f': {flag.help}' * bool(flag.help)}"


def commands() -> str:
    every = typer.main.get_command(app).commands
    flags = {name: [each for each in every[name].params if each.opts[0].startswith("-")] for name in every}
    counts = Counter(flag_line(flag) for own in flags.values() for flag in own if not flag.required)
    shared = [line for line, count in counts.items() if count >= SHARED_BY]
    parts = ["## Shared flags", "Each is taken by the commands that it applies to.", "\n".join(shared)]
    for name, command in every.items():
        usage = [each.name.upper() for each in command.params if each not in flags[name]]
        usage += [f"{flag.opts[0]} {flag.metavar or flag.name.upper()}" for flag in flags[name] if flag.required]
        lines = [flag_line(flag) for flag in flags[name] if not flag.required and flag_line(flag) not in shared]
        parts += [f"## {name}", f"`{' '.join(['pessimix', name, *usage])}`: {command.help}", "\n".join(lines)]
    return "\n\n".join(filter(None, parts))


def api_line(name: str, member: Any) -> str:
    """With its arguments, and the first sentence of its docstring."""
    summary = re.split(r"(?<=\.)\s", inspect.getdoc(member))[0]
    if inspect.isclass(member):
        return f"- `{name}`: {summary}"
    arguments = [each for each in inspect.signature(member).parameters.values() if each.name != "self"]
    arguments = [each for each in arguments if each.kind is not each.VAR_KEYWORD]
    optional = [each.name for each in arguments if each.kind is each.KEYWORD_ONLY and each.default is not each.empty]
    shown = [each.name + "=" * (each.kind is each.KEYWORD_ONLY) for each in arguments if each.name not in optional]
    return f"- `{name}({', '.join(shown)})`: {summary}" + f" Optional: `{', '.join(optional)}`." * bool(optional)


def python_api() -> str:
    lines = []
    for name in sorted(pessimix.__all__, key=str.istitle):
        member = getattr(pessimix, name)
        if inspect.isfunction(member) or name in METHODS:
            lines.append(api_line(name, member))
            lines += [f"  {api_line(method, getattr(member, method))}" for method in METHODS.get(name, ())]
    return "\n".join(lines)


def notebook() -> str:
    cells = []
    for number, part in enumerate(re.split(r"(?s)```python\n(.+?)```", (DOCS / "tutorial.md").read_text("utf-8"))):
        kind = {"cell_type": "code", "outputs": [], "execution_count": None} if number % 2 else {}
        source = part.strip().splitlines(keepends=True)
        if source:
            cells.append({"cell_type": "markdown", "id": f"cell-{number}", "metadata": {}, "source": source} | kind)
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1) + "\n"


def pages() -> dict[Path, str]:
    def after_the_mark(path: Path, text: str) -> str:
        return f"{path.read_text('utf-8').partition(MARK)[0]}{MARK}\n{text}\n"

    written = {DOCS / "commands.md": commands(), DOCS / "python.md": python_api()}
    return {path: after_the_mark(path, text) for path, text in written.items()} | {DOCS / "tutorial.ipynb": notebook()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
