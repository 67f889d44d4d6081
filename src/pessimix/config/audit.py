"""The audit's settings: those that need the model, and those that only judge what it found."""

from dataclasses import dataclass
from typing import Literal

from pessimix.config.settings import require_positive, require_range, require_rule
from pessimix.errors import PessimixError

REDUCTIONS = ("reference", "poster")


@dataclass(frozen=True)
class MiningSettings:
    examples: int = 1000  # rows for attribution to search; 0 skips it
    rule: str | None = None  # None: the model's own
    reduction: Literal["reference", "poster"] = "reference"
    max_words: int = 8  # more words are one sentence, not a candidate
    # Of Integrated Gradients. On a 6-layer NLI model, 16 gave the same top word as 64 on 9 rows of 10, though only 32
    # met the tolerance on all. A poor attribution can miss a candidate, but causes no false verdict.
    steps: int = 16
    doublings: int = 1  # how often the steps may double for an example that misses the tolerance
    tolerance: float = 0.1  # of the completeness error, as a probability
    intervention_rows: int = 20  # that the deletion probe takes for each cue; under 10 skips it
    seed: int = 0
    min_rows: int = 10  # in distribution, for a word or a phrase to be a candidate
    probed: int = 150  # mined candidates to probe at first. Named cues always are, and so is any word that is flagged
    probe_rows: int = 40  # to insert a cue into; 0 turns all probes off
    scan_rows: int = 5000  # for the scan to find suspects in; 0 skips it

    def __post_init__(self) -> None:
        require_range("examples", self.examples, 0)
        if self.rule is not None:
            require_rule(self.rule)
        if self.reduction not in REDUCTIONS:
            raise PessimixError(f'reduction is {" or ".join(REDUCTIONS)}, not "{self.reduction}".')
        require_range("max_words", self.max_words, 1)
        require_range("steps", self.steps, 2, 512)
        require_range("doublings", self.doublings, 0, 8)
        require_positive("tolerance", self.tolerance)
        require_range("intervention_rows", self.intervention_rows, 0)
        require_range("seed", self.seed, 0)
        require_range("min_rows", self.min_rows, 2)
        require_range("probed", self.probed, 0)
        require_range("scan_rows", self.scan_rows, 0)
        if self.probe_rows:
            require_range("probe_rows, if not 0,", self.probe_rows, 10)


@dataclass(frozen=True)
class ScoringSettings:
    false_discovery_rate: float = 0.05
    min_support: int = 20  # rows of each set that hold the cue, to test whether it is spurious
    min_counter_examples: int = 10  # to test whether the model relies on it
    min_pull: float = 0.0  # a smaller pull is not flagged, however certain it is
    ordered: bool = False
    # A shortcut keeps less than this share of its link with the label, after allowing for what all cues lose.
    max_retention: float = 0.5
    min_probe_effect: float = 0.02  # of the label's probability, which a probe must clearly exceed
    pull_that_matters: float = 0.05  # a mined word must move the model this much, and any cue below it is cleared
    # The thresholds of Haraguchi et al. They decide `poster_shortcut` and nothing else.
    poster_generality: float = 0.5
    poster_iid_accuracy: float = 0.7
    poster_delta: float = -0.05
    poster_support: int = 100

    def __post_init__(self) -> None:
        require_positive("false_discovery_rate", self.false_discovery_rate)
        require_range("false_discovery_rate", self.false_discovery_rate, 0, 0.5)
        for name in ("min_support", "min_counter_examples", "poster_support"):
            require_range(name, getattr(self, name), 1)
        for name in (
            "min_pull",
            "max_retention",
            "min_probe_effect",
            "pull_that_matters",
            "poster_generality",
            "poster_iid_accuracy",
        ):
            require_range(name, getattr(self, name), 0, 1)
        require_range("poster_delta", self.poster_delta, -1, 1)
