"""Every model under every rule on every set of one task, over the seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pessimix.evaluation.control import shift_control, shift_for_accuracy
from pessimix.evaluation.diagnostics import diagnose, experts_of
from pessimix.evaluation.gold_set import GoldSet, LogProbs
from pessimix.evaluation.metrics import over_seeds
from pessimix.predictors.base import Answers

ByRule = Mapping[str, Answers]

CONTROL_COSTS = (0.0025, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1)  # of dev accuracy


@dataclass(frozen=True)
class SeedTable:
    sets: dict[str, GoldSet]  # dev, test, then the OOD sets
    seeds: Sequence[int]
    answer: Callable[[str, int, str], ByRule]  # (model, seed, set)
    favoured: int | None = None

    def run(self, models: Sequence[str]) -> dict[str, Any]:
        """Each is measured against ERM."""
        results: dict[str, Any] = {"seeds": list(self.seeds), "models": {}}
        erm = self.by_rule("erm")["mixture"]
        for model in models:
            passes = self._passes(model)
            scores = _by_rule(passes)
            result: dict[str, Any] = {"rules": {rule: self.measure(scores[rule]) for rule in scores}}
            results["models"][model] = result
            if model != "ablation":
                result["gain_over_erm"] = {rule: self.gain(scores[rule], erm) for rule in scores}
                result["slices"] = {rule: self.rates_by_slice(scores[rule]) for rule in scores}
            if model in ("mos", "ablation"):
                result |= self._describe_router(passes)
            if model == "mos":
                base = scores.pop("mixture")
                result["controls"] = {rule: self.measure(self.control(base, scores[rule])) for rule in scores}
                result["control_curve"] = self._control_curve(base)
        return results

    def by_rule(self, model: str) -> dict[str, list[LogProbs]]:
        """Each seed's scores."""
        return _by_rule(self._passes(model))

    def measure(self, by_seed: list[LogProbs]) -> dict[str, Any]:
        return {
            name: over_seeds([gold.measure(scores[name]) for scores in by_seed]) for name, gold in self.sets.items()
        }

    def rates_by_slice(self, by_seed: list[LogProbs]) -> dict[str, Any]:
        """As means over the seeds."""

        def mean(found: list[Any]) -> Any:
            if isinstance(found[0], dict):
                return {key: mean([each[key] for each in found]) for key in found[0]}
            return float(np.mean(found))

        return {name: mean([gold.rates_by_slice(each[name]) for each in by_seed]) for name, gold in self.sets.items()}

    def gain(self, by_seed: list[LogProbs], baseline: list[LogProbs]) -> dict[str, Any]:
        return {
            name: gold.gain(*([scores[name] for scores in side] for side in (by_seed, baseline)))
            for name, gold in self.sets.items()
            if name != "dev"
        }

    def control(self, base: list[LogProbs], other: list[LogProbs]) -> list[LogProbs]:
        return shift_control(base, other, self.sets, self.favoured)

    def _passes(self, model: str) -> list[dict[str, ByRule]]:
        return [{name: self.answer(model, seed, name) for name in self.sets} for seed in self.seeds]

    def _describe_router(self, passes: list[dict[str, ByRule]]) -> dict[str, Any]:
        diagnostics = [diagnose(sets["dev"], self.sets["dev"].gold) for sets in passes]
        # Experts have no order across seeds, so their weights are never averaged over them.
        weights = {
            name: [experts_of(sets[name]["mixture"]).router_weights.mean(0).tolist() for sets in passes]
            for name in self.sets
        }
        return {"diagnostics": over_seeds(diagnostics), "router_weights": weights}

    def _control_curve(self, base: list[LogProbs]) -> list[dict[str, Any]]:
        """The favoured label, or else the commonest, answered ever less often and ever more."""
        dev = self.sets["dev"]
        label = int(np.bincount(dev.gold).argmax()) if self.favoured is None else self.favoured

        def point(sign: int, cost: float) -> dict[str, Any]:
            on_dev = (scores["dev"] for scores in base)
            shifts = [shift_for_accuracy(own, dev.gold, label, dev.right(own).mean() - cost, sign) for own in on_dev]
            pairs = list(zip(base, shifts, strict=True))
            return {
                name: over_seeds([gold.summarise(scores[name] + shift) for scores, shift in pairs])
                for name, gold in self.sets.items()
            }

        return [*(point(-1, cost) for cost in CONTROL_COSTS[::-1]), *(point(1, cost) for cost in (0, *CONTROL_COSTS))]


def _by_rule(passes: list[dict[str, ByRule]]) -> dict[str, list[LogProbs]]:
    return {
        rule: [{name: np.asarray(found[rule].log_probs) for name, found in sets.items()} for sets in passes]
        for rule in passes[0]["dev"]
    }
