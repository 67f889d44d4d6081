"""What the library tells its user: an exception for mistakes, a kind of warning, and notes on its work."""

import logging
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from pessimix.terminal import printable

LOGGER = logging.getLogger("pessimix")

# A front sets this to spell the library's arguments its own way, as the command line does with its flags.
SPELLING: ContextVar[Callable[[str], str]] = ContextVar("spelling", default="`{}`".format)


class PessimixError(ValueError):
    """Its message says what was expected, what was found and how to mend it."""

    def __str__(self) -> str:
        return printable(super().__str__())


class FixFailed(PessimixError):
    """The fixed model has collapsed, or its reliance has turned round. `model` is that model, to look into."""

    def __init__(self, message: str, model: Any = None) -> None:
        super().__init__(message)
        self.model = model


class PessimixWarning(UserWarning):
    """The work went on, but its result may not mean what the user thinks."""


def warn(message: str) -> None:
    warnings.warn(printable(message), PessimixWarning, stacklevel=2)


def inform(message: str) -> None:
    LOGGER.info(printable(message))


def argument(name: str) -> str:
    """How a message names one of the library's keyword arguments."""
    return SPELLING.get()(name)
