"""A model that might be shipped, beside the plain classifier that would be shipped instead."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pessimix.config.settings import ThresholdTarget
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Texts
from pessimix.evaluation.comparison import Differences, compare_sets
from pessimix.evaluation.control import is_moved_threshold
from pessimix.evaluation.gold_set import LogProbs
from pessimix.evaluation.paired_set import MappedAnswers, PairedSet
from pessimix.evaluation.recommending import PLAIN, Choice
from pessimix.evaluation.seeds import SeedTable
from pessimix.evaluation.thresholds import operating_point
from pessimix.predictors.base import Answers


@dataclass(frozen=True)
class AgainstPlain:
    """Each dict is by set. Both models answer under the task's threshold, if it has one."""

    model: str
    rule: str
    plain: dict[str, Any]  # the metrics, over the seeds
    own: dict[str, Any]
    gain: dict[str, Any]
    moved_threshold: list[str]  # the sets on which the plain classifier's shift control gains about as much
    shipped: dict[str, Any]  # the first seed's metrics and slices, since that is the model that ships
    comparison: Differences | None  # of the first seed's two models, slice by slice

    @property
    def choice(self) -> Choice:
        return Choice(self.model, self.rule)


@dataclass(frozen=True)
class PlainYardstick:
    table: SeedTable
    texts: Mapping[str, Texts]  # of the sets to compare on
    titles: Mapping[str, str]
    cues: Mapping[str, Cue]
    tolerance: float  # in points
    target: ThresholdTarget | None = None

    def against(self, choice: Choice, removed: Mapping[str, str] | None = None) -> AgainstPlain:
        """For a fixed model, `removed` has the label that each cue pulled towards. No other has an expected cost."""
        table, plain, own = self.table, self._scores(PLAIN), self._scores(choice)
        gain, control_gain = (table.gain(side, plain) for side in (own, table.control(plain, own)))
        moved = [
            name
            for name in gain
            if is_moved_threshold(*(side[name]["balanced_accuracy"]["mean"] for side in (gain, control_gain)))
        ]
        shipped = {
            name: gold.measure(own[0][name]) | gold.rates_by_slice(own[0][name]) for name, gold in table.sets.items()
        }
        comparison = None
        if choice != PLAIN:
            comparison = compare_sets(self.paired(choice), self.cues, removed, None, self.tolerance)
        return AgainstPlain(*choice, table.measure(plain), table.measure(own), gain, moved, shipped, comparison)

    def paired(self, choice: Choice) -> list[PairedSet]:
        """The first seed's answers, with the plain classifier's before them."""
        plain, own = self._scores(PLAIN)[0], self._scores(choice)[0]
        return [self._paired(name, plain[name], own[name]) for name in self.texts]

    def _scores(self, choice: Choice) -> list[LogProbs]:
        return list(map(self._under_threshold, self.table.by_rule(choice.model)[choice.rule]))

    def _under_threshold(self, scores: LogProbs) -> LogProbs:
        if self.target is None:
            return scores
        dev = self.table.sets["dev"]
        positive = self.target.positive_among(dev.label_map.model_labels)
        log_odds, _ = operating_point(scores["dev"], dev.gold, positive, self.target)
        return {name: values - log_odds * (np.arange(2) == positive) for name, values in scores.items()}

    def _paired(self, name: str, plain: np.ndarray, own: np.ndarray) -> PairedSet:
        gold = self.table.sets[name]
        before, after = (MappedAnswers.of(gold.label_map, Answers.of_scores(scores)) for scores in (plain, own))
        return PairedSet(self.titles[name], self.texts[name], gold.gold, before, after, gold.group_rows, gold.clusters)
