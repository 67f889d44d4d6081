"""How a script in stages/ starts."""

from pkgutil import resolve_name

import typer

from pessimix.console import exit_on_mistake
from pessimix.startup import configure_process


def run_stage(function: str) -> None:
    """Call `module:function` with the command line's arguments. It is imported once the process is set up."""
    configure_process()
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(resolve_name(function))
    with exit_on_mistake():
        app()
