"""The `pessimix` program. Results go to standard output, and everything else to standard error."""

import typer

from pessimix.commands.audit import audit
from pessimix.commands.compare import compare
from pessimix.commands.evaluate import evaluate
from pessimix.commands.export import export
from pessimix.commands.fix import fix
from pessimix.commands.init import init
from pessimix.commands.predict import predict
from pessimix.commands.sweep import sweep
from pessimix.commands.threshold import threshold
from pessimix.commands.train import train
from pessimix.commands.validate import validate
from pessimix.console import exit_on_mistake
from pessimix.errors import SPELLING
from pessimix.startup import configure_process

app = typer.Typer(
    help="Find the shortcuts that a text classifier uses, and train one that holds up without them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (validate, train, threshold, predict, evaluate, audit, fix, compare, export, init, sweep):
    app.command()(command)


def as_flag(argument: str) -> str:
    return f"--{argument.replace('_', '-')}"


def main() -> None:
    configure_process()
    spelling = SPELLING.set(as_flag)
    try:
        with exit_on_mistake():
            app()
    finally:
        SPELLING.reset(spelling)
