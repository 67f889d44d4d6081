"""Telling a prompt file from any other model by its name, which loads no library."""

from pathlib import Path
from typing import Any

from pessimix.errors import PessimixError


def is_prompt_file(model: Any) -> bool:
    """Whether or not it exists, so that a mistyped name is never looked for on the hub."""
    return isinstance(model, str | Path) and Path(model).suffix.lower() in (".yaml", ".yml")


def refuse_prompt_file(model: Any, verb: str) -> None:
    if is_prompt_file(model):
        raise PessimixError(
            f"{model} is a prompt file, and `{verb}` needs a model's weights. `audit`, `evaluate` and `compare` take "
            "one. To change how it answers, edit the prompt: say what to ignore or when to give each label, or add "
            "examples that go against a cue. Then prove the change with `compare`. Or make a model of your own with "
            "`train`, or rows for another trainer with `repair`. See docs/how-to/prompted-model.md."
        )
