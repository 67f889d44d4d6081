"""The `pessimix` program. Results go to standard output, and everything else to standard error."""

from typing import Any

import typer
from typer.core import TyperCommand

from pessimix.commands.audit import audit
from pessimix.commands.compare import compare
from pessimix.commands.evaluate import evaluate
from pessimix.commands.export import export
from pessimix.commands.fix import fix
from pessimix.commands.init import init
from pessimix.commands.predict import predict
from pessimix.commands.repair import repair
from pessimix.commands.scan import scan
from pessimix.commands.sweep import sweep
from pessimix.commands.threshold import threshold
from pessimix.commands.train import train
from pessimix.commands.validate import validate
from pessimix.console import exit_on_mistake, showing_results
from pessimix.errors import SPELLING, PessimixError
from pessimix.startup import configure_process


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer would keep only the last value of a flag that takes one."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for flag in given:
            if given.count(flag) > 1 and not (flag.multiple or getattr(flag, "is_flag", False)):
                raise PessimixError(
                    f"{flag.opts[0]} takes one value, but is given {given.count(flag)} times. Keep one."
                )
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with showing_results():  # here, and not around the help, whose colours are escapes too
            return super().invoke(ctx)


app = typer.Typer(
    help="Find the shortcuts that a text classifier uses, and train one that holds up without them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (validate, scan, train, threshold, predict, evaluate, audit, fix, repair, compare, export, init, sweep):
    app.command(cls=Command)(command)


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
