"""Asking a model that is paid for by the row: no row twice, and no more rows than its user was told of."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pessimix.cues.texts import Row
from pessimix.errors import LOGGER, PessimixError, argument, inform
from pessimix.predictors.base import Advance, Predictor
from pessimix.predictors.kept import Kept

# Given rows, it calls `keep` with some of them and their results, which JSON can hold, as soon as it has any.
Keep = Callable[[Sequence[Row], Sequence[Any]], None]
Ask = Callable[[list[Row], Keep], None]


@dataclass(eq=False)
class Requests:
    """A request is one row that is put to the model. A repeat, a row that was kept and a retry are none."""

    kept: Kept
    host: str | None = None  # None for a function
    left: int | None = None  # of those that `allow_requests` allowed

    def needed(self, rows: Iterable[Row], draw: int = 0) -> int:
        """What these rows would cost now."""
        return len(self.kept.missing(rows, draw))

    def results(self, rows: Sequence[Row], ask: Ask, advance: Advance = int, draw: int = 0) -> list[Any]:
        """One for each row. Under another `draw` a row is asked about anew."""

        def keep(some: Sequence[Row], results: Sequence[Any]) -> None:
            self.kept.add(some, results, draw)
            advance(len(some))

        with self.kept.alone():
            missing = self.kept.missing(rows, draw)
            if self.left is not None:
                if len(missing) > self.left:
                    raise PessimixError(f"This needs {len(missing) - self.left:,} requests more than were allowed.")
                self.left -= len(missing)
            advance(len(rows) - len(missing))
            if missing:
                ask(missing, keep)
        return self.kept.results(rows, draw)


def allow_requests(
    predictors: Sequence[Predictor], rows: Iterable[Row], max_requests: int | None, spare: int = 0
) -> None:
    """Call this before any is asked anything. Each will be asked about `rows`, and the first about `spare` more.

    It refuses past `max_requests`, says who will get how many, holds them to that, and tries each on a few rows.
    """
