"""What a function's answers can be seen to depend on: its code, and the variables and functions that it reaches."""

import inspect
import logging
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pessimix.files import fingerprint

MOST_ITEMS = 100  # a larger list or dict is one part
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_PLAIN = (str, bytes, int, float, type(None))
Parts = dict[str, Any]


def state_of(function: Callable[..., Any]) -> dict[str, str]:
    """A hash of each part's value, by a hash of the way to it. Files and the environment are not seen."""
    state: dict[str, str] = {}
    seen: dict[int, Any] = {}  # which holds each, so that no id is used again
    waiting: list[tuple[str, Any]] = [("", function)]
    while waiting:
        path, value = waiting.pop()
        if id(value) in seen:
            continue
        state[path], parts = _split(value)
        if parts:
            seen[id(value)] = value
            waiting += [(fingerprint([path, name]), part) for name, part in parts.items()]
    return state


def _split(value: Any) -> tuple[str, Parts]:
    """What a value is in itself, and the parts of it that may change apart from each other."""
    if isinstance(value, _PLAIN):
        return fingerprint(repr(value)), {}
    if isinstance(value, FunctionType):
        package = "" if _is_hers(value) else value.__module__
        return f"{package} {_hash(_instructions(value.__code__))}", _variables(value)
    if isinstance(value, MethodType | partial | property | staticmethod | classmethod):
        names = ("__func__", "__self__", "func", "args", "keywords", "fget")
        return str(type(value)), {name: getattr(value, name, None) for name in names}
    if isinstance(value, dict) and len(value) <= MOST_ITEMS and all(isinstance(key, _PLAIN) for key in value):
        return fingerprint(list(map(repr, value))), {repr(key): item for key, item in value.items()}
    if isinstance(value, list | tuple) and len(value) <= MOST_ITEMS and not _is_plain(value):
        return str(len(value)), {str(number): item for number, item in enumerate(value)}
    if isinstance(value, ModuleType | logging.Logger):
        return getattr(value, "__name__", ""), {}
    if isinstance(value, type):
        members = {name: each for name, each in vars(value).items() if name in ("__call__",) or name[:2] != "__"}
        return value.__qualname__, {**members, "bases": value.__bases__} if _is_hers(value) else {}
    attributes = {name: getattr(value, name, None) for name in getattr(type(value), "__slots__", ())}
    attributes |= getattr(value, "__dict__", {})
    if attributes and _is_hers(type(value)):
        return "", {**attributes, "class": type(value)}
    whole = None if "__wrapped__" in attributes else _hash(value)
    if whole:  # and each attribute too, since one that counts calls would take the whole with it
        return whole, {name: _hash(each) for name, each in attributes.items()} | {"class": type(value)}
    # Such as a client, whose settings count and whose connections do not.
    settings = [name for name, each in attributes.items() if name == "__wrapped__" or name[0] != "_" or _hash(each)]
    return type(value).__qualname__, {name: attributes[name] for name in settings}


def _variables(function: FunctionType) -> Parts:
    code, found = function.__code__, {"defaults": function.__defaults__, "keywords": function.__kwdefaults__}
    parts: Parts = {f"({name})": value for name, value in found.items()}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            parts[name] = cell.cell_contents
    names = sorted({name for each in _with_inner(code) for name in each.co_names})
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    parts = {name: each for name, each in used.items() if _is_hers(function) or _is_plain(each)} | parts
    for owner, module in [item for item in parts.items() if isinstance(item[1], ModuleType) and _is_hers(item[1])]:
        parts |= {f"{owner}.{name}": vars(module)[name] for name in names if name in vars(module)}
    return parts


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _instructions(code: CodeType) -> list[Any]:
    """With no file name or line number, which change whenever a notebook is run."""
    return [
        (each.co_code, each.co_names, [constant for constant in each.co_consts if not isinstance(constant, CodeType)])
        for each in _with_inner(code)
    ]


def _is_hers(thing: Any) -> bool:
    """As opposed to an installed library's. What a notebook defines has no file."""
    if isinstance(thing, FunctionType):
        return not thing.__code__.co_filename.startswith((*_INSTALLED, "<frozen"))
    module = inspect.getmodule(thing)
    if module is None or module.__name__ == "__main__":
        return True
    return not (getattr(module, "__file__", None) or _INSTALLED[0]).startswith(_INSTALLED)


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, list | tuple) else isinstance(value, _PLAIN)


def _hash(value: Any) -> str | None:
    """None for what cannot be pickled, which may fail in any way."""
    import joblib  # here, as only a function with a cache needs it

    with suppress(Exception):
        return joblib.hash(value, "sha1")
    return None
