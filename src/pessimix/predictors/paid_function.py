"""A user's function as a model that is paid for by the row, since it may well be a call to one."""

from pathlib import Path
from typing import Any

import numpy as np

from pessimix.cues.texts import Row, Texts
from pessimix.errors import inform
from pessimix.files import fingerprint
from pessimix.predictors.base import Answers
from pessimix.predictors.function import ROWS_PER_CALL, FunctionPredictor
from pessimix.predictors.function_state import state_of
from pessimix.predictors.kept import Kept
from pessimix.predictors.requests import Keep, PaidPredictor, Requests

INDEX: Row = ()  # under which a folder lists its functions: each one's scope, and the parts of its state that count


class PaidFunction(PaidPredictor):
    """With a `cache`, it starts from the answers of any earlier function that had the same code and variables."""

    def __init__(self, plain: FunctionPredictor, cache: Path | None) -> None:
        self.plain, self.labels, self.scores_each_label = plain, plain.labels, plain.scores_each_label
        self.requests, self._first_state = Requests(None), dict[str, str]()
        if cache:
            self._index = Kept(cache, ["functions", self.labels, self.scores_each_label])
            state, known = state_of(plain.function), self._known()
            scope = next((scope for scope, parts in known if scope == self._scope(state, parts)), None)
            self.requests.kept = Kept(cache, scope or self._scope(state, list(state)))
            if not scope:
                self._first_state = state
            if known and not scope:
                inform(f"{cache} has answers only of functions whose code or variables differ from this one's.")

    def _ask(self, rows: list[Row], keep: Keep) -> None:
        for texts in Texts.from_rows(rows).chunks(ROWS_PER_CALL):
            answers = self.plain.answer(texts)
            if self._first_state:
                self._list_in_index()
            scores = [None] * len(texts) if answers.log_probs is None else answers.log_probs.tolist()
            replies = map(answers.replies.get, range(len(texts)))
            keep(texts.rows, list(zip(answers.chosen.tolist(), scores, replies, strict=True)))

    def _answers(self, results: list[Any]) -> Answers:
        chosen, scores, said = zip(*results, strict=True)
        replies = {row: reply for row, reply in enumerate(said) if reply is not None}
        log_probs = None if None in scores else np.array(scores)
        return Answers(np.array(chosen), log_probs, np.zeros(len(chosen), bool), replies=replies)

    def _list_in_index(self) -> None:
        """What its first call has changed is a counter, a log or a connection, and no part of what the function is."""
        before, after = self._first_state, state_of(self.plain.function)
        steady = [part for part in before if after.get(part) == before[part]]
        scope = self._scope(before, steady)
        with self._index.alone():
            self._index.add([INDEX], [[*self._known(), [scope, steady]]])
        self.requests.kept = Kept(self._index.folder, scope)
        before.clear()

    def _known(self) -> list[Any]:
        return self._index.get([INDEX])[0] or []

    def _scope(self, state: dict[str, str], parts: list[str]) -> str:
        return fingerprint([self._index.scope, {part: state.get(part) for part in parts}])
