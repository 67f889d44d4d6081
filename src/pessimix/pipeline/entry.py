"""How a script in stages/ starts."""

import os
from collections.abc import Callable

import typer

from pessimix.errors import exit_on_mistake


def run_stage(stage: Callable[..., None]) -> None:
    """Call the stage with the command line's arguments."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(stage)
    with exit_on_mistake():
        app()
