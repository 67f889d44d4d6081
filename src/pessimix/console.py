"""How a program shows the library's messages, and the status that it ends with."""

import errno
import io
import logging
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from typing import Any, TextIO

from pessimix.errors import LOGGER, PessimixError, PessimixWarning
from pessimix.terminal import printable

GATE_FAILED, MISTAKE, UNFORESEEN = 1, 2, 3


class _Printable(io.TextIOBase):
    """A stream on which whatever is written stays text."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(printable(text))
        return len(text)

    def flush(self) -> None:
        self.stream.flush()

    def close(self) -> None:
        """The stream is not this one's to close."""


def showing_results() -> AbstractContextManager[object]:
    """Keep users' text as text in all that is printed on standard output."""
    return redirect_stdout(_Printable(sys.stdout))


@contextmanager
def showing_messages() -> Iterator[None]:
    """Print the library's warnings and notes on standard error, as plain lines."""
    show_others, level, propagate = warnings.showwarning, LOGGER.level, LOGGER.propagate

    def show(message: Warning | str, category: type[Warning], *place: Any, **keywords: Any) -> None:
        if issubclass(category, PessimixWarning):
            print(f"Warning: {message}", file=_Printable(sys.stderr))
        else:
            show_others(message, category, *place, **keywords)

    handler = logging.StreamHandler(_Printable(sys.stderr))
    LOGGER.addHandler(handler)
    LOGGER.setLevel(logging.INFO)
    LOGGER.propagate = False
    try:
        with warnings.catch_warnings(action="always", category=PessimixWarning):
            warnings.showwarning = show
            yield
    finally:
        LOGGER.removeHandler(handler)
        LOGGER.setLevel(level)
        LOGGER.propagate = propagate


@contextmanager
def exit_on_mistake() -> Iterator[None]:
    """End with one message for a user's mistake. A bug keeps its traceback, and never looks like a failed gate."""
    try:
        with showing_messages():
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
            traceback.print_exc(file=_Printable(sys.stderr))
            print("Error: Pessimix did not foresee this. Please report it, with the lines above.", file=sys.stderr)
            raise SystemExit(UNFORESEEN) from error
        print(f"Error: {message}", file=_Printable(sys.stderr))
        raise SystemExit(MISTAKE) from None


def _full_disk(error: BaseException | None) -> str | None:
    """PyTorch, safetensors and shutil each wrap the system's error in their own, so only its words are shared."""
    causes = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT)]
    while error:
        if not isinstance(error, PessimixError) and (found := [cause for cause in causes if cause in str(error)]):
            return found[0]
        error = error.__context__
    return None
