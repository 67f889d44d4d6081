"""Asking a model that is paid for by the row: no row twice, and no more rows than its user was told of."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from scipy.special import bdtr

from pessimix.cues.texts import Row, Texts
from pessimix.errors import LOGGER, PessimixError, argument, inform
from pessimix.names import listed, shorten
from pessimix.predictors.base import Advance, Answers, Predictor
from pessimix.predictors.kept import Kept

ROWS_PER_TRIAL = 20
TRIAL_CHANCE = 0.001  # of so lopsided a sample, if just half of all replies were labels
REPLIES_SHOWN = 5


class Keep(Protocol):
    """Told of some rows' results, which JSON can hold, as soon as there are any."""

    def __call__(self, some: Sequence[Row], results: Sequence[Any], for_this_run: bool = False) -> None: ...


@dataclass(eq=False)
class Requests:
    """A request is one row that is put to the model. A repeat, a row whose answer was kept and a retry are none."""

    kept: Kept | None
    name: str = "the function"
    host: str | None = None  # None for a function
    left: int | None = None  # of those that `allow_requests` allowed
    _fleeting: dict[Row, Any] = field(default_factory=dict)

    def needed(self, rows: Iterable[Row]) -> int:
        """What these rows would cost now."""
        return len(self._missing(rows))

    def results(self, rows: Sequence[Row], ask: Callable[[list[Row], Keep], None], advance: Advance = int) -> list[Any]:
        """One for each row."""

        def keep(some: Sequence[Row], results: Sequence[Any], for_this_run: bool = False) -> None:
            if self.kept and not for_this_run:
                self.kept.add(some, results)
            else:
                self._fleeting.update(zip(some, results, strict=True))
            advance(len(some))

        with self.kept.alone() if self.kept else nullcontext():
            missing = self._missing(rows)
            if self.left is not None:
                if len(missing) > self.left:
                    raise PessimixError(f"This needs {_requests(len(missing) - self.left)} more than allowed.")
                self.left -= len(missing)
            advance(len(rows) - len(missing))
            if missing:
                ask(missing, keep)
        return self._found(rows)

    def _found(self, rows: Sequence[Row]) -> list[Any]:
        kept = self.kept.get(rows) if self.kept else [None] * len(rows)
        return [self._fleeting.get(row, result) for row, result in zip(rows, kept, strict=True)]

    def _missing(self, rows: Iterable[Row]) -> list[Row]:
        distinct = list(dict.fromkeys(rows))
        return [row for row, result in zip(distinct, self._found(distinct), strict=True) if result is None]


class PaidPredictor(Predictor):
    requests: Requests

    @abstractmethod
    def _ask(self, rows: list[Row], keep: Keep) -> None:
        """Runs of earlier releases may have kept results too, so a new form for them needs a new scope."""

    @abstractmethod
    def _answers(self, results: list[Any]) -> Answers: ...

    def answer(self, texts: Texts, advance: Advance = int) -> Answers:
        return self._answers(self.requests.results(texts.rows, self._ask, advance))


def allow_requests(
    predictors: Sequence[Predictor], rows: Iterable[Row], max_requests: int | None, spare: int = 0
) -> None:
    """Call this before any is asked anything. Each will be asked about `rows`, and the first about `spare` more.

    It refuses past `max_requests`, says who will get how many, holds them to that, and tries each on a few rows.
    """
    if max_requests is not None and not max_requests >= 0:
        raise PessimixError(f"{argument('max_requests')} must be 0 or more, but is {max_requests}.")
    paid = {each.requests: each for each in predictors if each.requests}
    if not paid:
        return
    distinct = list(dict.fromkeys(rows))
    needed = {requests: requests.needed(distinct) for requests in paid}
    most = {requests: count + spare * (requests is predictors[0].requests) for requests, count in needed.items()}
    # Two that are the same prompt share their answers.
    apart = {each.kept.scope if each.kept else each: each for each in reversed(paid)}.values()
    total = sum(most[each] for each in apart)
    hosts = " and ".join(dict.fromkeys(requests.host or requests.name for requests in paid))
    if max_requests is not None and total > max_requests:
        raise PessimixError(
            f"This needs up to {_requests(total)} to {hosts}, and {argument('max_requests')} is {max_requests:,}. "
            "Nothing was sent. Raise it, or give fewer rows."
        )
    notice = f"Sending your texts to {hosts}: at most {_requests(total)}, apart from retries."
    notice = notice if total else f"No request to {hosts} is needed."
    if folders := dict.fromkeys(str(each.kept.folder) for each in paid if each.kept):
        earlier = sum(len(distinct) - needed[each] for each in apart)
        notice += f" Answers are kept in {' and '.join(folders)}{f', which has {earlier:,} already' * (earlier > 0)}."
    # Python shows a log's warning though nobody has set logging up, and she must learn where her texts go.
    (LOGGER.warning if any(requests.host for requests in paid) else inform)(notice)
    for requests, predictor in paid.items():
        requests.left = most[requests]
        _require_labels_for_most(predictor, requests.name, distinct)


def _require_labels_for_most(predictor: Predictor, name: str, rows: list[Row]) -> None:
    """Ask about rows until it is clear. They are drawn at random, as a table may begin with all that gets refused."""
    order, asked, replies = np.random.default_rng(0).permutation(len(rows)), 0, Counter[str]()
    while asked < len(rows) and min(bdtr([replies.total(), asked - replies.total()], asked, 0.5)) > TRIAL_CHANCE:
        some = np.sort(order[asked : asked + ROWS_PER_TRIAL])
        replies.update(predictor.answer(Texts.from_rows(rows[number] for number in some)).replies.values())
        asked += len(some)
    if replies.total() > asked / 2:
        shown = "".join(f"\n  {count:,} × {shorten(reply, 200)}" for reply, count in replies.most_common(REPLIES_SHOWN))
        raise PessimixError(
            f"Stopped early: {replies.total():,} of the first {asked:,} replies of {name} are none of the labels "
            f"({listed(predictor.labels, 10)}). Have it answer with one of them and nothing else. It said:{shown}"
        )


def _requests(count: int) -> str:
    return f"{count:,} request{'s' * (count != 1)}"
