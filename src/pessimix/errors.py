"""The one exception for problems that the user can mend, and how a program ends on it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class PessimixError(ValueError):
    """Its message says what was expected, what was found and how to mend it."""


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


@contextmanager
def exit_on_mistake() -> Iterator[None]:
    """End the program with status 2 and one message, in place of a traceback."""
    try:
        yield
    except (PessimixError, OSError) as error:
        if isinstance(error, BrokenPipeError):  # `pessimix predict ... | head` is no mistake
            raise
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
