"""Every model under every rule on every set of one task, over the seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pessimix.evaluation.bootstrap import paired_gain
from pessimix.evaluation.control import shift_for_accuracy, shifted
from pessimix.evaluation.diagnostics import LEAST_USEFUL_CHANGE, diagnose
from pessimix.evaluation.metrics import Scoring, over_seeds
from pessimix.model.discount import Calibration
from pessimix.model.predictions import Predictions
from pessimix.model.rules import RULES, log_scores

CONTROL_COSTS = (0, 0.0025, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1)  # of dev accuracy

Scores = dict[str, np.ndarray]  # set -> (rows, model labels) log scores


@dataclass(frozen=True)
class GoldSet:
    scoring: Scoring
    gold: np.ndarray
    groups: pd.DataFrame  # the set's group columns

    def right(self, scores: np.ndarray) -> np.ndarray:
        return self.scoring.decide(scores) == self.gold

    def measure(self, scores: np.ndarray) -> dict[str, Any]:
        """The metrics, and accuracy by group column, value and gold label."""
        right, labels = pd.Series(self.right(scores)), np.array(self.scoring.labels)[self.gold]
        groups: dict[str, Any] = {column: {} for column in self.groups}
        for column in groups:
            for (value, label), accuracy in right.groupby([self.groups[column].to_numpy(), labels]).mean().items():
                groups[column].setdefault(value, {})[label] = accuracy
        return self.scoring.measure(scores, self.gold) | {"groups": groups}


@dataclass(frozen=True)
class Comparison:
    sets: dict[str, GoldSet]  # dev, test, then the OOD sets
    seeds: Sequence[int]
    load: Callable[[str, int, str], Predictions]  # (model, seed, set)
    favoured: int | None
    # For the budgeted rule: what the task's one shallow model says of each set, and each model's and seed's strength.
    shallow_logits: Scores = field(default_factory=dict)
    calibrations: Mapping[tuple[str, int], Calibration] = field(default_factory=dict)

    def run(self, models: Sequence[str], budget: float) -> dict[str, Any]:
        results: dict[str, Any] = {"seeds": list(self.seeds), "models": {}}
        erm = self._scores("erm", "mixture")
        for model in models:
            is_mixture = model in ("mos", "ablation")
            calibrations = [found for seed in self.seeds if (found := self.calibrations.get((model, seed)))]
            rules = [*(RULES if is_mixture else ["mixture"]), *(["budgeted"] if calibrations else [])]
            scores = {rule: self._scores(model, rule) for rule in rules}
            result: dict[str, Any] = {"rules": {rule: self._measure(scores[rule]) for rule in scores}}
            results["models"][model] = result
            if calibrations:
                result["calibration"] = list(map(asdict, calibrations))
            if is_mixture:
                result |= self._describe_router(model) | self._controls(scores)
            if model == "mos":
                result["gain_over_erm"] = {rule: self._gain(scores[rule], erm) for rule in scores}
                results["recommended_rule"] = recommend(scores, self.sets["dev"], budget)
        return results

    def _scores(self, model: str, rule: str) -> list[Scores]:
        def on_set(seed: int, name: str) -> np.ndarray:
            discounts = self.calibrations[model, seed].scale(self.shallow_logits[name]) if rule == "budgeted" else None
            return log_scores(self.load(model, seed, name), rule, discounts).double().numpy()

        return [{name: on_set(seed, name) for name in self.sets} for seed in self.seeds]

    def _measure(self, by_seed: list[Scores]) -> dict[str, Any]:
        return {
            name: over_seeds([gold.measure(scores[name]) for scores in by_seed]) for name, gold in self.sets.items()
        }

    def _gain(self, by_seed: list[Scores], baseline: list[Scores]) -> dict[str, Any]:
        gains = {}
        for name, gold in self.sets.items():
            if name != "dev":
                ours, theirs = (np.array([gold.right(scores[name]) for scores in side]) for side in (by_seed, baseline))
                gains[name] = paired_gain(ours, theirs, gold.gold)
        return gains

    def _describe_router(self, model: str) -> dict[str, Any]:
        def mean_weights(seed: int, name: str) -> list[float]:
            return self.load(model, seed, name).router_log_weights.exp().mean(0).tolist()

        diagnostics = [diagnose(self.load(model, seed, "dev"), self.sets["dev"].gold) for seed in self.seeds]
        # Experts have no order across seeds, so their weights are never averaged over them.
        weights = {name: [mean_weights(seed, name) for seed in self.seeds] for name in self.sets}
        return {"diagnostics": over_seeds(diagnostics), "router_weights": weights}

    def _controls(self, scores: dict[str, list[Scores]]) -> dict[str, Any]:
        """The control at each rule's dev accuracy, and along a range of costs."""
        if (favoured := self.favoured) is None:
            return {"controls": {}, "control_curve": []}
        dev = self.sets["dev"]

        def control(matched: list[Scores], cost: float = 0) -> list[Scores]:
            by_seed = []
            for base, target in zip(scores["mixture"], matched, strict=True):
                shift = shift_for_accuracy(base["dev"], dev.gold, favoured, dev.right(target["dev"]).mean() - cost)
                by_seed.append({name: shifted(values, favoured, shift) for name, values in base.items()})
            return by_seed

        def curve_point(by_seed: list[Scores]) -> dict[str, Any]:
            return {
                name: over_seeds([gold.scoring.summarise(gold.scoring.confusion(s[name], gold.gold)) for s in by_seed])
                for name, gold in self.sets.items()
            }

        return {
            "controls": {rule: self._measure(control(scores[rule])) for rule in scores if rule != "mixture"},
            "control_curve": [curve_point(control(scores["mixture"], cost)) for cost in CONTROL_COSTS],
        }


def recommend(scores: dict[str, list[Scores]], dev: GoldSet, budget: float) -> str:
    """The first of these rules that changes some answers and costs at most `budget` points on every seed's dev."""
    for rule in filter(scores.__contains__, ("budgeted", "argmin", "uniform")):
        pairs = [(base["dev"], other["dev"]) for base, other in zip(scores["mixture"], scores[rule], strict=True)]
        cost = max(dev.right(base).mean() - dev.right(other).mean() for base, other in pairs)
        changed = np.mean([base.argmax(-1) != other.argmax(-1) for base, other in pairs])
        if round(100 * cost, 9) <= budget and changed >= LEAST_USEFUL_CHANGE:
            return rule
    return "mixture"
