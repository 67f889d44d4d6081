"""How a training is followed from outside. This imports no PyTorch."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

Point = dict[str, Any]  # "phase", "step" (counted over all phases), "epoch", and the values measured there

_WATCHERS: ContextVar[tuple[Callable[[Point], None], ...]] = ContextVar("watchers", default=())


class Monitor:
    """The loop's callback. This one shows nothing."""

    def phase(self, name: str, steps: int) -> AbstractContextManager[Callable[[int], object]]:
        return nullcontext(int)

    def record(self, point: Point) -> None:
        for watcher in _WATCHERS.get():
            watcher(point)


@contextmanager
def watching(watcher: Callable[[Point], None]) -> Iterator[None]:
    """Hand `watcher` the points of every training in the block, however deep inside a verb it runs."""
    before = _WATCHERS.set((*_WATCHERS.get(), watcher))
    try:
        yield
    finally:
        _WATCHERS.reset(before)
