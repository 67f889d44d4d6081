"""The one exception for problems that the user can mend, and how a program ends on it."""

import errno
import os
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
    except BrokenPipeError:  # `pessimix predict ... | head` is no mistake
        raise
    except Exception as error:
        if cause := _full_disk(error):
            message = (
                f"The disk is full ({cause}). Finished results are whole. Free some space (in a project, "
                "`dvc gc --workspace` drops the outputs of earlier settings), then run the same command to go on."
            )
        elif isinstance(error, PessimixError | OSError):
            message = str(error)
        else:
            raise
        print(f"Error: {message}", file=sys.stderr)
        raise SystemExit(2) from None


def _full_disk(error: BaseException | None) -> str | None:
    """PyTorch, safetensors and shutil each wrap the system's error in their own, so only its words are shared."""
    causes = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT)]
    while error:
        if not isinstance(error, PessimixError) and (found := [cause for cause in causes if cause in str(error)]):
            return found[0]
        error = error.__context__
    return None
