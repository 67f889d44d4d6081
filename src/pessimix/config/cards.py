"""The schema of a task card: all that is particular to one task."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    model_validator,
)

from pessimix.config.cues import parse_cue_specs
from pessimix.config.yaml_files import load_text_yaml
from pessimix.errors import PessimixError
from pessimix.limits import MAX_CLASSES, MIN_CLASSES

SPLITS = ("train", "dev", "test")
DIAGNOSIS = "diagnosis"
SOURCE_KINDS = ("file", "hub", "url", "offline", "demo", "merge")
# A colon inside the brackets of a slice, as in train[:1000], separates nothing.
HUB_ADDRESS = r"^([^:\[]+):(?:([^:\[]+):)?((?:[^:\[]|\[[^\]]*\])+)$"
_PATTERNS_IN_WORDS = {
    "hub": "NAME:SPLIT or NAME:CONFIG:SPLIT, where SPLIT may be a slice such as train[:1000]",
    "url": "an address that starts with https:// or http://",
    "sha256": "64 hexadecimal digits",
    "[key]": "a name of lower-case letters, digits, _ and -",
}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _mapped(value: Any) -> Any:
    return {str(name): name for name in value} if isinstance(value, list) else value


Name = Annotated[str, Field(min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_listed)]
# Lower case only, so that two sets never share a file on a system that ignores case.
SetName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")]


def _require_among(what: str, found: Any, allowed: Any) -> None:
    if unknown := [name for name in found if name not in allowed]:
        raise ValueError(f'{what} names "{unknown[0]}", which is not one of {", ".join(allowed)}')


def _require_distinct(what: str, names: list[str]) -> None:
    keys = [name.strip().casefold() for name in names]
    if repeated := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
        raise ValueError(f'{what} must differ in more than letter case, but "{repeated[0]}" comes twice')


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _default_empty_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value != "" or key not in cls.model_fields}


class DemoRows(Section):
    rows: PositiveInt
    seed: int = 0
    shortcuts: Literal["hold", "break"] = "hold"


class Source(Section):
    """One place that a set's rows can come from, and how to read them there."""

    file: str | None = None
    hub: Annotated[str, Field(pattern=HUB_ADDRESS)] | None = None
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    offline: str | None = None
    demo: DemoRows | None = None
    merge: dict[SetName, "Part"] = {}

    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    members: Names = []
    columns: dict[str, str] = {}
    label_names: Annotated[dict[str, str], BeforeValidator(_mapped)] = {}
    drop_labels: Annotated[list[str], BeforeValidator(_listed)] = []
    bytes_literals: bool = False
    nested_item: dict[str, int] = {}
    note: str = ""

    encoding: str = "utf-8"
    delimiter: str | None = None
    quoting: Literal["double", "none"] | None = None
    header_row: PositiveInt | None = None
    sheet: str | None = None
    no_header: bool = False
    drop_empty: bool = False

    @model_validator(mode="before")
    @classmethod
    def _accept_longer_key(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "drop_empty_texts" not in given:
            return given
        if "drop_empty" in given:
            raise ValueError("drop_empty and drop_empty_texts mean the same. Keep one")
        return {"drop_empty" if key == "drop_empty_texts" else key: value for key, value in given.items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [kind for kind in SOURCE_KINDS if getattr(self, kind)]
        if len(given) != 1:
            raise ValueError(f"a source needs exactly one of {', '.join(SOURCE_KINDS)}, but has {len(given)}")
        if (self.hub or self.demo) and (self.sha256 or self.members):
            raise ValueError("sha256 and members go with file, url or offline only")
        if self.merge and (misplaced := sorted(self.model_fields_set - {"merge", "note"})):
            raise ValueError(f"{misplaced[0]} goes with each part of a merge, and not with the whole")
        return self

    @property
    def is_download(self) -> bool:
        return bool(self.hub or self.url)


class Split(Section):
    """Alternative sources of one set. The first is used, unless `use` names another."""

    sources: dict[str, Source] = Field(min_length=1)
    use: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrap_single_source(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "sources" in given:
            return given
        own = {key: value for key, value in given.items() if key in cls.model_fields}
        return {**own, "sources": {"default": {key: given[key] for key in given if key not in own}}}

    @model_validator(mode="after")
    def _check_use(self) -> Self:
        _require_among("use", [self.use] if self.use else [], self.sources)
        return self


class Part(Split):
    """One of the sources that a set is merged from."""

    take: dict[str, int] = {}  # the first so many rows of each label, or the last if it is negative


class OodSet(Split):
    title: str = ""
    credit: str = ""
    labels: Names = []
    label_map: dict[str, str] = {}
    groups: Names = []
    cluster: Name | None = None  # a column of templates or sources

    @property
    def extra_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.groups, *([self.cluster] if self.cluster else [])]))

    def map_from(self, model_labels: list[str]) -> dict[str, str]:
        """Model label -> this set's label. A label with no counterpart is left out, so is never right."""
        mapped = {label: self.label_map.get(label, label) for label in model_labels}
        return {label: own for label, own in mapped.items() if own in (self.labels or model_labels)}


class TaskCard(Section):
    description: str = ""
    credit: str = ""
    text: Names = Field(min_length=1, max_length=2)
    labels: Names = Field(min_length=MIN_CLASSES, max_length=MAX_CLASSES)
    favoured_label: str | None = None
    cues: dict[str, Any] = {}
    train: Split
    dev: Split | None = None
    test: Split | None = None
    diagnosis: OodSet | None = None  # rows from elsewhere that may choose cues, and so are never reported as OOD
    ood: dict[SetName, OodSet] = {}

    @property
    def splits(self) -> dict[str, Split]:
        return {name: split for name in SPLITS if (split := getattr(self, name))}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        _require_distinct("labels", self.labels)
        _require_distinct('the text columns and "label"', [*self.text, "label"])
        _require_among("favoured_label", [self.favoured_label] if self.favoured_label else [], self.labels)
        parse_cue_specs(self.cues, self.text, "cues")
        for name, split in self.splits.items():
            self._check_sources(name, split, self.labels, [])
        for name, ood in self.ood.items():
            if name in SPLITS:
                raise ValueError(f'an OOD set cannot be called "{name}", which is the name of a split')
            self._check_ood(f"ood.{name}", ood)
        if self.diagnosis:
            self._check_ood(DIAGNOSIS, self.diagnosis)
        return self

    def _check_ood(self, place: str, ood: OodSet) -> None:
        labels = ood.labels or self.labels
        _require_distinct(f"{place}.labels", labels)
        reserved = dict.fromkeys([*self.text, "text_a", "text_b", "label"])
        _require_distinct(f"{place}.groups and the other columns", [*ood.extra_columns, *reserved])
        _require_among(f"{place}.label_map", ood.label_map, self.labels)
        _require_among(f"{place}.label_map", ood.label_map.values(), labels)
        if unreached := [label for label in ood.labels if label not in ood.map_from(self.labels).values()]:
            raise ValueError(f'{place}.label_map maps none of the model\'s labels to "{unreached[0]}"')
        self._check_sources(place, ood, labels, ood.extra_columns)

    def _check_sources(self, place: str, split: Split, labels: list[str], groups: list[str]) -> None:
        for source in split.sources.values():
            _require_among(f"{place}: columns", source.columns, [*self.text, "label", *groups])
            _require_among(f"{place}: nested_item", source.nested_item, self.text)
            _require_among(f"{place}: label_names", source.label_names.values(), labels)
            for name, part in source.merge.items():
                _require_among(f"{place}.merge.{name}: take", part.take, labels)
                self._check_sources(f"{place}.merge.{name}", part, labels, groups)


def load_card(path: str | Path) -> TaskCard:
    try:
        return TaskCard.model_validate(load_text_yaml(path, "task card"))
    except ValidationError as error:
        problems = "; ".join(_describe_problem(problem) for problem in error.errors())
        raise PessimixError(f"The task card {path} has a mistake: {problems}.") from None


def _describe_problem(problem: Any) -> str:
    place = ".".join(map(str, problem["loc"])).replace(".sources.default", "")
    wordings = {"extra_forbidden": "unknown key", "model_type": "expected keys and values"}
    message = wordings.get(problem["type"], problem["msg"].removeprefix("Value error, ").rstrip("."))
    if problem["type"] == "string_pattern_mismatch":
        message = f"expected {_PATTERNS_IN_WORDS[problem['loc'][-1]]}"
    return f"{place}: {message}" if place else message
