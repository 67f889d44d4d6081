"""The probability from which a two-class model gives its positive label, in place of one half."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from pessimix.config.settings import BUDGETED, RULES, ThresholdTarget


@dataclass(frozen=True)
class Threshold:
    target: ThresholdTarget
    by_rule: dict[str, float]  # each rule spreads its scores in its own way, so each has its own
    dev: dict[str, float]  # what the default rule reached: recall, precision, false_positive_rate, and its rows

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Threshold:
        found = cls(ThresholdTarget(**fields["target"]), dict(fields["by_rule"]), dict(fields["dev"]))
        if not all(rule in (*RULES, BUDGETED) and 0 < value < 1 for rule, value in found.by_rule.items()):
            raise ValueError("a threshold should be a rule's name, with a probability between 0 and 1")
        return found

    def describe(self, rule: str) -> str:
        dev = self.dev
        return (
            f"It answers {self.target.positive} from a probability of {self.by_rule[rule]:.4g}. On the "
            f"{dev['rows']:,} dev rows that set this, its recall is {dev['recall']:.1%}, its precision "
            f"{dev['precision']:.1%} and its false-positive rate {dev['false_positive_rate']:.1%}. On new rows, it "
            "will miss its target about as often as it passes it."
        )
