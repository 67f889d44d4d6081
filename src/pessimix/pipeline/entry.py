"""How a script in stages/ starts."""

from pkgutil import resolve_name

from pessimix.console import exit_on_mistake
from pessimix.pipeline import preloading
from pessimix.pipeline.preloading import AUDITS, CHECKS, MODELS, SCORES, TABLES, TRACKING
from pessimix.startup import configure_process

# What these stages always import. One that may have nothing to do asks for its libraries once it knows.
LIBRARIES = {
    "download": TABLES,
    "validate": CHECKS,
    "encode": MODELS,
    "mine": AUDITS,
    **dict.fromkeys(("calibrate", "recommend", "evaluate", "score"), SCORES),
    "report": TABLES,
    "publish": TRACKING,
}


def run_stage(function: str) -> None:
    """Call `module:function` with the command line's arguments. It is imported once the process is set up."""
    configure_process()
    preloading.stage = function
    if libraries := LIBRARIES.get(function.partition(":")[2]):
        preloading.rerun_with(libraries)
    call_stage(function)


def call_stage(function: str) -> None:
    import typer

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(resolve_name(function))
    with exit_on_mistake():
        app()
