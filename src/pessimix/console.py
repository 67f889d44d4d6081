"""How a program shows the library's messages, and the status that it ends with."""

import errno
import logging
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pessimix.errors import LOGGER, PessimixError, PessimixWarning

GATE_FAILED, MISTAKE, UNFORESEEN = 1, 2, 3


@contextmanager
def showing_messages() -> Iterator[None]:
    """Print the library's warnings and notes on standard error, as plain lines."""
    show_others, level, propagate = warnings.showwarning, LOGGER.level, LOGGER.propagate

    def show(message: Warning | str, category: type[Warning], *place: Any, **keywords: Any) -> None:
        if issubclass(category, PessimixWarning):
            print(f"Warning: {message}", file=sys.stderr)
        else:
            show_others(message, category, *place, **keywords)

    handler = logging.StreamHandler()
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
            traceback.print_exc()
            print("Error: Pessimix did not foresee this. Please report it, with the lines above.", file=sys.stderr)
            raise SystemExit(UNFORESEEN) from error
        print(f"Error: {message}", file=sys.stderr)
        raise SystemExit(MISTAKE) from None


def _full_disk(error: BaseException | None) -> str | None:
    """PyTorch, safetensors and shutil each wrap the system's error in their own, so only its words are shared."""
    causes = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT)]
    while error:
        if not isinstance(error, PessimixError) and (found := [cause for cause in causes if cause in str(error)]):
            return found[0]
        error = error.__context__
    return None
