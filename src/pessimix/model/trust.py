"""Whether a model that is being opened may run the Python code that comes with it. By default none may."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

TRUSTED: ContextVar[bool] = ContextVar("trust_remote_code", default=False)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@contextmanager
def trusting_remote_code(trust: bool) -> Iterator[None]:
    """Only True itself gives trust, and it covers every call in the block: a command's covers its verb's."""
    before = TRUSTED.set(trust is True or TRUSTED.get())
    try:
        yield
    finally:
        TRUSTED.reset(before)


def obeys_trust_remote_code(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Apply the function's `trust_remote_code` keyword to every model that is opened during the call."""

    @wraps(function)
    def wrapper(*positional: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with trusting_remote_code(keywords.get("trust_remote_code") is True):
            return function(*positional, **keywords)

    return wrapper
