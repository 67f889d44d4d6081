"""Auditing a model that is paid for by the row, and that may refuse, or answer differently each time.

The budget counts different texts, whether or not their answers were kept. So a rerun asks the same questions.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from pessimix.config.audit import ScoringSettings
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Row, Texts
from pessimix.predictors.base import Predictor
from pessimix.predictors.requests import allow_requests
from pessimix.shortcuts.candidates import Effects, key_of
from pessimix.shortcuts.probes import MIN_ROWS, Prober, Trial, effects_of

REQUESTS_PER_ROW = 4
REQUESTS_PER_TRIAL = 2  # the edit, and its control
SECOND_LOOK = 3  # times as many rows
PROMISING, CLEAR = 1.5, 6.5  # standard errors. The second passes the correction among any number of candidates


@dataclass
class Budget:
    most: int
    left: int  # for probes
    named: int = 0  # cues that are yet to be probed, and come before all else
    skipped: set[Hashable] = field(default_factory=set)  # the keys of the cues that it did not stretch to
    # For each cue's key: the rows that got no answer with it inserted, those with a control word, and all.
    refused: dict[Hashable, tuple[int, int, int]] = field(default_factory=dict)

    def probe_sizes(self, sizes: tuple[int, int]) -> tuple[int, int]:
        """Rows to insert into and to delete from: fewer only if the named cues could not all be probed otherwise."""
        share = self.left / (REQUESTS_PER_TRIAL * sum(sizes) * max(self.named, 1))
        inserted, deleted = (min(size, max(MIN_ROWS, int(size * share))) for size in sizes)
        return inserted, deleted


def allowed_budget(
    predictors: Sequence[Predictor], rows: Sequence[Row], max_requests: int | None, will_probe: bool
) -> Budget | None:
    """Announces it, or refuses. All answer the rows, and the rest is to probe the first. None if that is free."""
    limit = REQUESTS_PER_ROW * len(rows) if max_requests is None else max_requests
    for_rows = len(set(rows)) * sum(each.requests is not None for each in predictors)
    is_paid = predictors[0].requests is not None
    left = max(0, limit - for_rows) * (is_paid and will_probe)
    allow_requests(predictors, rows, limit, left)
    return Budget(min(limit, for_rows + left), left) if is_paid else None


class PaidProber(Prober):
    """It probes cues in the order given, until one would pass the budget."""

    controls = 1  # the median of several would cost more, and is biased where answers are 0 or 1 by chance

    def __init__(self, predictor: Predictor, texts: Texts, seed: int, clusters: np.ndarray, budget: Budget) -> None:
        super().__init__(predictor, texts, seed, clusters)
        self.budget, self._paid_for = budget, set(texts.rows)

    def probe(self, cue: Cue, peers: Cue | None, rows: int, deleted_rows: int) -> dict[str, Effects]:
        """An insertion that is promising but unclear gets a second look, on more rows."""
        budget = self.budget
        budget.named = max(0, budget.named - 1)
        if budget.skipped or not self._pay(trials := self._trials(cue, peers, rows, deleted_rows)):
            budget.skipped.add(key_of(cue))
            return {}
        found = self._effects(cue, trials)
        if "insert" in found and PROMISING < found["insert"].clearness(ScoringSettings.min_probe_effect).max() < CLEAR:
            more = self._trials(cue, None, SECOND_LOOK * rows, 0)
            if self._pay(more, kept_back=budget.named * REQUESTS_PER_TRIAL * (rows + deleted_rows)):
                found |= self._effects(cue, more)
        return found

    def _pay(self, trials: dict[str, list[Trial]], kept_back: int = 0) -> bool:
        new = {row for some in trials.values() for it in some for row in (it.after, *it.controls)} - self._paid_for
        if can_pay := len(new) <= self.budget.left - kept_back:
            self.budget.left -= len(new)
            self._paid_for |= new
        return can_pay

    def _effects(self, cue: Cue, trials: dict[str, list[Trial]]) -> dict[str, Effects]:
        """Of the trials that were answered in full."""
        found = {}
        for kind, some in trials.items():
            probabilities = np.array(self._probabilities(some))
            is_answered = probabilities.any(-1)
            _, edited, control = (~is_answered).sum(1).tolist()
            if kind == "insert" and edited + control:
                self.budget.refused[key_of(cue)] = edited, control, len(some)
            if (usable := is_answered.all(0)).sum() >= MIN_ROWS:
                # A cue may be refused only where the answer would have been one label. That could pass for a pull
                # towards another, by as much as the share of rows that it adds to the refused, beyond chance.
                excess = max(0, abs(edited - control) - math.sqrt(edited + control))
                before, after, controls = probabilities[:, usable]
                found[kind] = effects_of(kind, before, after, controls, doubt=excess / len(before))
        return found

    def _usable(self, trials: Iterable[Trial]) -> Iterator[Trial]:
        """No two begin or end as one text. It is answered once, so that answer's luck would count in each of them."""
        seen: set[Row] = set()
        for trial in trials:
            if seen.isdisjoint(texts := (self.texts.rows[trial.number], trial.after)):
                seen.update(texts)
                yield trial
