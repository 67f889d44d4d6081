"""A folder of validated tables, as every later stage sees it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd

from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError
from pessimix.files import read_json, write_json
from pessimix.names import distinct_names

SEGMENT_COLUMNS = ("text_a", "text_b")
OTHER = "column:"  # starts the name of each of the user's other columns, so that none clashes with these
INDEX_FILE = "dataset.json"


@dataclass(frozen=True)
class SetInfo:
    title: str
    rows: int
    labels: list[str]
    label_map: dict[str, str]  # model label -> this set's label; predicting one that is left out is wrong
    groups: list[str]
    source: str
    sha256: str
    credit: str
    notes: list[str]


@dataclass(frozen=True)
class Check:
    set: str
    rule: str
    status: Literal["passed", "warning"]
    detail: str  # counts and row numbers, never texts, since reports get passed around


@dataclass(frozen=True)
class Dataset:
    folder: Path
    text_columns: list[str]
    labels: list[str]
    sets: dict[str, SetInfo]
    checks: list[Check]

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        index = read_json(Path(folder) / INDEX_FILE)
        sets = {name: SetInfo(**info) for name, info in index["sets"].items()}
        checks = [Check(**check) for check in index["checks"]]
        return cls(Path(folder), index["text_columns"], index["labels"], sets, checks)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.sets:
            raise PessimixError(f'{self.folder} has no set "{name}". Its sets are {", ".join(self.sets)}.')
        return pd.read_parquet(self.folder / f"{name}.parquet")

    def rows(self, name: str) -> pd.DataFrame:
        """A set as the library's verbs take it: the card's text columns, "label", and the file's other columns."""
        return as_given(self.table(name), self.text_columns, "label")

    def save(self, tables: dict[str, pd.DataFrame]) -> None:
        index = {key: value for key, value in asdict(self).items() if key != "folder"}
        write_json(self.folder / INDEX_FILE, index)
        for name, table in tables.items():
            table.to_parquet(self.folder / f"{name}.parquet", index=False)


def segment_columns(table: pd.DataFrame) -> list[str]:
    return [column for column in SEGMENT_COLUMNS if column in table]


def segments(table: pd.DataFrame) -> list[list[str]]:
    """One list of texts for each segment."""
    return [table[column].tolist() for column in segment_columns(table)]


def other_columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    """The user's other columns under her own names, with the cells that her table has. A file's are text."""
    return {column.removeprefix(OTHER): table[column].tolist() for column in table if str(column).startswith(OTHER)}


def texts_of(table: pd.DataFrame) -> Texts:
    return Texts(segments(table), other_columns(table))


def as_given(table: pd.DataFrame, text: Sequence[str], label: str) -> pd.DataFrame:
    """Under the user's own names again."""
    others = [column for column in table if str(column).startswith(OTHER)]
    names = distinct_names([*text, label, *(column.removeprefix(OTHER) for column in others)])
    return table[[*segment_columns(table), "label", *others]].set_axis(names, axis=1)


def text_keys(table: pd.DataFrame) -> list[list[str]]:
    """`segments` without letter case and spacing, for telling whether two texts are the same."""
    return [[" ".join(text.casefold().split()) for text in segment] for segment in segments(table)]
