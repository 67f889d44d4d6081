"""Every model under every rule on every set of one task, over the seeds."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pessimix.data.label_map import LabelMap
from pessimix.evaluation.bootstrap import paired_gain
from pessimix.evaluation.control import shift_for_accuracy, shifted
from pessimix.evaluation.diagnostics import LEAST_USEFUL_CHANGE, diagnose
from pessimix.evaluation.metrics import Meter, from_confusion, over_seeds
from pessimix.predictors.base import Scores

CONTROL_COSTS = (0, 0.0025, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1)  # of dev accuracy

LogProbs = dict[str, np.ndarray]  # set -> (rows, the model's labels)


@dataclass(frozen=True)
class GoldSet:
    label_map: LabelMap
    gold: np.ndarray
    groups: pd.DataFrame  # the set's group columns

    def right(self, log_probs: np.ndarray) -> np.ndarray:
        return self.label_map.targets[log_probs.argmax(-1)] == self.gold

    def summarise(self, log_probs: np.ndarray) -> dict[str, Any]:
        return from_confusion(self.label_map.confusion(log_probs.argmax(-1), self.gold), self.label_map.labels)

    def measure(self, log_probs: np.ndarray) -> dict[str, Any]:
        """The metrics, and accuracy by group column, value and gold label."""
        right, labels = pd.Series(self.right(log_probs)), np.array(self.label_map.labels)[self.gold]
        groups: dict[str, Any] = {column: {} for column in self.groups}
        for column in groups:
            for (value, label), accuracy in right.groupby([self.groups[column].to_numpy(), labels]).mean().items():
                groups[column].setdefault(value, {})[label] = accuracy
        return asdict(Meter(self.label_map).add(log_probs, self.gold).metrics()) | {"groups": groups}


@dataclass(frozen=True)
class SeedTable:
    sets: dict[str, GoldSet]  # dev, test, then the OOD sets
    seeds: Sequence[int]
    score: Callable[[str, int, str], Scores]  # (model, seed, set)
    favoured: int | None

    def run(self, models: Sequence[str], budget: float) -> dict[str, Any]:
        """`models` starts with ERM, which the others are measured against."""
        results: dict[str, Any] = {"seeds": list(self.seeds), "models": {}}
        for model in models:
            passes, scores = self._scores(model)
            result: dict[str, Any] = {"rules": {rule: self._measure(scores[rule]) for rule in scores}}
            results["models"][model] = result
            if model == "erm":
                erm = scores["mixture"]
            if model != "ablation":
                result["gain_over_erm"] = {rule: self._gain(scores[rule], erm) for rule in scores}
            if model in ("mos", "ablation"):
                result |= self._describe_router(passes) | self._controls(scores)
            if model == "mos":
                results["recommended_rule"] = recommend(scores, self.sets["dev"], budget)
        return results

    def run_fixed(self, model: str, made_from: str) -> dict[str, Any]:
        """A fixed model is also measured against the one that it was made from, and against that one's control."""
        scores = self._scores(model)[1]
        erm, before = (self._scores(name)[1]["mixture"] for name in ("erm", made_from))
        controlled = [] if self.favoured is None else list(scores)
        return {
            "rules": {rule: self._measure(scores[rule]) for rule in scores},
            "gain_over_erm": {rule: self._gain(scores[rule], erm) for rule in scores},
            "gain_over_unfixed": {rule: self._gain(scores[rule], before) for rule in scores},
            "controls": {rule: self._measure(self._control(before, scores[rule])) for rule in controlled},
        }

    def _scores(self, model: str) -> tuple[list[dict[str, Scores]], dict[str, list[LogProbs]]]:
        """Each seed's pass over the sets, and the same by rule."""
        passes = [{name: self.score(model, seed, name) for name in self.sets} for seed in self.seeds]
        return passes, {
            rule: [{name: found.by_rule[rule] for name, found in sets.items()} for sets in passes]
            for rule in passes[0]["dev"].distinct_rules()
        }

    def _measure(self, by_seed: list[LogProbs]) -> dict[str, Any]:
        return {
            name: over_seeds([gold.measure(scores[name]) for scores in by_seed]) for name, gold in self.sets.items()
        }

    def _gain(self, by_seed: list[LogProbs], baseline: list[LogProbs]) -> dict[str, Any]:
        gains = {}
        for name, gold in self.sets.items():
            if name != "dev":
                ours, theirs = (np.array([gold.right(scores[name]) for scores in side]) for side in (by_seed, baseline))
                gains[name] = paired_gain(ours, theirs, gold.gold)
        return gains

    def _describe_router(self, passes: list[dict[str, Scores]]) -> dict[str, Any]:
        diagnostics = [diagnose(sets["dev"], self.sets["dev"].gold) for sets in passes]
        # Experts have no order across seeds, so their weights are never averaged over them.
        weights = {name: [sets[name].router_weights.mean(0).tolist() for sets in passes] for name in self.sets}
        return {"diagnostics": over_seeds(diagnostics), "router_weights": weights}

    def _controls(self, scores: dict[str, list[LogProbs]]) -> dict[str, Any]:
        """The control at each rule's dev accuracy, and along a range of costs."""
        if self.favoured is None:
            return {"controls": {}, "control_curve": []}
        control = partial(self._control, scores["mixture"])

        def curve_point(by_seed: list[LogProbs]) -> dict[str, Any]:
            return {
                name: over_seeds([gold.summarise(sets[name]) for sets in by_seed]) for name, gold in self.sets.items()
            }

        return {
            "controls": {rule: self._measure(control(scores[rule])) for rule in scores if rule != "mixture"},
            "control_curve": [curve_point(control(scores["mixture"], cost)) for cost in CONTROL_COSTS],
        }

    def _control(self, unshifted: list[LogProbs], matched: list[LogProbs], cost: float = 0) -> list[LogProbs]:
        """Each seed's scores, shifted until their dev accuracy is that of `matched`, less the cost."""
        dev, favoured, by_seed = self.sets["dev"], self.favoured, []
        assert favoured is not None
        for base, target in zip(unshifted, matched, strict=True):
            shift = shift_for_accuracy(base["dev"], dev.gold, favoured, dev.right(target["dev"]).mean() - cost)
            by_seed.append({name: shifted(values, favoured, shift) for name, values in base.items()})
        return by_seed


def recommend(scores: dict[str, list[LogProbs]], dev: GoldSet, budget: float) -> str:
    """The first of these rules that changes some answers and costs at most `budget` points on every seed's dev."""
    for rule in filter(scores.__contains__, ("budgeted", "argmin", "uniform")):
        pairs = [(base["dev"], other["dev"]) for base, other in zip(scores["mixture"], scores[rule], strict=True)]
        cost = max(dev.right(base).mean() - dev.right(other).mean() for base, other in pairs)
        changed = np.mean([base.argmax(-1) != other.argmax(-1) for base, other in pairs])
        if round(100 * cost, 9) <= budget and changed >= LEAST_USEFUL_CHANGE:
            return rule
    return "mixture"
