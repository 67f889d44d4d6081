"""The settings that model/ and training/ take: plain dataclasses, so that those layers need no pydantic."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pessimix.errors import PessimixError, argument

RULES = ("mixture", "uniform", "argmin")  # the ways to combine a model's experts
DEFAULT_RULE = RULES[0]  # results list a model that has no experts under this name too
BUDGETED = "budgeted"  # a further rule, of models that earlier releases saved
PRECISIONS = ("auto", "fp32", "bf16", "fp16")
FIX_REMEDIES = ("auto", "scramble", "distil", "mirror", "contrast", "offset", "reweight", "subtract")
FIX_STARTS = ("auto", "encoder", "model")
REPAIR_REMEDIES = ("auto", "scramble", "mirror", "contrast", "reweight", "offset")  # those that a table can hold
DEFAULT_BUDGET = 1.0  # points of dev accuracy
DEFAULT_TOLERANCE = 2.0  # points that a slice may lose without counting as a regression


def require_range(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not (low <= value <= high and math.isfinite(value)):
        expected = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise PessimixError(f"{name} must be {expected}, but it is {value}.")


def require_positive(name: str, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise PessimixError(f"{name} must be above 0, but it is {value}.")


def require_rule(rule: str, has_discount: bool = True) -> None:
    if rule not in (*RULES, BUDGETED):
        raise PessimixError(f'There is no rule "{rule}". The rules are {", ".join(RULES)}.')
    if rule == BUDGETED and not has_discount:
        raise PessimixError(
            "Only a model that an earlier release saved with discount.json has the rule budgeted. Choose one of "
            f"{', '.join(RULES)}. To keep a model from leaning on some words, use `pessimix fix`."
        )


@dataclass(frozen=True)
class DeviceSettings:
    device: str = "auto"
    precision: str = "auto"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:(0|[1-9][0-9]?))?", str(self.device)):
            raise PessimixError(f'The device must be auto, cpu, cuda, cuda:N or mps, but it is "{self.device}".')
        if self.precision not in PRECISIONS:
            raise PessimixError(f'The precision must be one of {", ".join(PRECISIONS)}, but it is "{self.precision}".')


@dataclass(frozen=True)
class EncoderSettings:
    name: str = "sentence-transformers/all-MiniLM-L6-v2"
    max_length: int = 128
    frozen_layers: int | Literal["all"] = 0

    def __post_init__(self) -> None:
        require_range("max_length", self.max_length, 8)
        if self.frozen_layers != "all":
            require_range("frozen_layers", self.frozen_layers, 0)


@dataclass(frozen=True)
class TrainingSettings:
    epochs: int = 3
    batch_size: int = 32
    learning_rate: float = 5e-5
    head_learning_rate: float | None = None  # None: the same as the encoder's
    weight_decay: float = 0.01
    warmup_fraction: float = 0.1
    max_grad_norm: float | None = None
    gradient_checkpointing: bool = False
    compile: bool = False
    micro_batch_size: int | None = None  # rows that a device encodes at once. None: its whole share of the batch
    balance_classes: bool = False

    def __post_init__(self) -> None:
        require_range("epochs", self.epochs, 1)
        require_range("batch_size", self.batch_size, 1)
        require_range("micro_batch_size", self.micro_batch_size, 1)
        require_positive("learning_rate", self.learning_rate)
        require_positive("head_learning_rate", self.head_learning_rate)
        require_range("weight_decay", self.weight_decay, 0)
        require_range("warmup_fraction", self.warmup_fraction, 0, 1)
        require_positive("max_grad_norm", self.max_grad_norm)


@dataclass(frozen=True)
class PenaltySettings:
    form: Literal["reference", "paper"] = "reference"
    s: int = 8
    group_size: int = 32

    def __post_init__(self) -> None:
        require_range("s", self.s, 0)
        require_range("group_size", self.group_size, self.s + 2)


@dataclass(frozen=True)
class ThresholdTarget:
    """One of the three, for the label `positive`."""

    positive: str
    min_recall: float | None = None
    min_precision: float | None = None
    max_false_positive_rate: float | None = None

    def __post_init__(self) -> None:
        names = ("min_recall", "min_precision", "max_false_positive_rate")
        if len(given := [name for name in names if getattr(self, name) is not None]) != 1:
            raise PessimixError(f"A threshold takes exactly one of {', '.join(map(argument, names))}.")
        if not 0 < (value := getattr(self, given[0])) <= 1:
            raise PessimixError(f"{argument(given[0])} is a share above 0 and up to 1, such as 0.9, but it is {value}.")

    @property
    def aim(self) -> tuple[str, float]:
        """The rate's name, and its bound."""
        rates = {"recall": self.min_recall, "precision": self.min_precision}
        bounds = rates | {"false_positive_rate": self.max_false_positive_rate}
        return next((name, bound) for name, bound in bounds.items() if bound is not None)

    def positive_among(self, labels: Sequence[str]) -> int:
        if len(labels) != 2:
            raise PessimixError(f"A threshold needs a model with two labels, but this one has {len(labels)}.")
        if self.positive not in labels:
            raise PessimixError(
                f'{argument("positive")} is "{self.positive}", but the model\'s labels are {" and ".join(labels)}.'
            )
        return list(labels).index(self.positive)
