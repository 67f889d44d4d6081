"""The schema of a cues file, which is also that of a card's `cues` and of the library's `cues` argument."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from pessimix.errors import PessimixError
from pessimix.limits import MAX_CUE_WORDS, MAX_PHRASE_CHARACTERS

PAIR_FEATURES = ("full_overlap", "high_overlap", "low_overlap", "short_b", "long_b")
FeatureName = Literal["full_overlap", "high_overlap", "low_overlap", "short_a", "long_a", "short_b", "long_b"]


def _listed(value: Any) -> Any:
    if isinstance(value, str) and "," in value.strip(","):
        raise ValueError(f"put the words in brackets, as in [{value}]")
    return [value] if isinstance(value, str | int) else sorted(value) if isinstance(value, set | frozenset) else value


Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PHRASE_CHARACTERS)]
Phrases = Annotated[list[Phrase], BeforeValidator(_listed)]


class CueSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    words: Phrases = []  # any of these
    all: Phrases = []  # or every one of these,
    and_in_other: Phrases = []  # with every one of these in the pair's other text
    ordered: bool = False
    column: str | None = Field(None, alias="in")
    feature: FeatureName | None = None
    low: float | None = None
    high: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrap_a_list(cls, given: Any) -> Any:
        return given if isinstance(given, Mapping | CueSpec) else {"words": given or []}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.words, self.all, self.feature))) != 1:
            raise ValueError("expected a list of words, or exactly one of words, all and feature")
        if (self.and_in_other or self.ordered) and not self.all:
            raise ValueError("and_in_other and ordered go with all")
        if self.column if self.feature else (self.low, self.high) != (None, None):
            raise ValueError("in goes with words, and low and high with a feature")
        return self

    def segment(self, columns: Sequence[str]) -> int | None:
        """Which text of a row it looks in, or None for any. Raises ValueError if it does not suit these columns."""
        keys = [column.strip().casefold() for column in columns]
        if self.column and self.column.strip().casefold() not in keys:
            raise ValueError(f'in names "{self.column}", but the text columns are {", ".join(columns)}')
        if len(columns) == 1 and (self.and_in_other or self.feature in PAIR_FEATURES):
            raise ValueError(f"{self.feature or 'and_in_other'} needs pairs of texts")
        if len(columns) == 2 and self.all and not self.column:
            raise ValueError(f"say with in which text holds all the words: {' or '.join(columns)}")
        return keys.index(self.column.strip().casefold()) if self.column else 0 if len(columns) == 1 else None


def parse_cue_specs(given: Mapping[Any, Any], columns: Sequence[str], place: str) -> dict[str, CueSpec]:
    specs = {}
    if "" in given:
        raise PessimixError(f"{place} has a cue with no name. Give it one.")
    for name, entry in given.items():
        try:
            specs[str(name)] = CueSpec.model_validate(entry)
            specs[str(name)].segment(columns)
        except ValueError as error:
            raise PessimixError(f'{place} has a mistake in the cue "{name}": {_problem(error)}.') from None
    if (count := sum(len(spec.words) + len(spec.all) for spec in specs.values())) > MAX_CUE_WORDS:
        raise PessimixError(f"{place} has {count:,} words, and the limit is {MAX_CUE_WORDS:,}.")
    return specs


def _problem(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    message = "unknown key" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
    return ": ".join([*map(str, first["loc"][:1]), message])
