"""pessimix.json: what a saved model says about itself. Reading it loads no weights and no PyTorch."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pessimix.errors import PessimixError
from pessimix.files import read_json, write_json

FORMAT_VERSION = 1
FILE_NAME = "pessimix.json"
DISCOUNT_FILE = "discount.json"  # what the budgeted rule needs. A model may lack it


@dataclass(frozen=True)
class Manifest:
    labels: list[str]
    text_columns: list[str]
    max_length: int
    head: dict[str, Any]
    label_column: str = "label"
    rule: str = "mixture"
    training: dict[str, Any] = field(default_factory=dict)  # for the model card; predictions never depend on it

    def write(self, folder: Path) -> None:
        write_json(folder / FILE_NAME, {"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / FILE_NAME
        if not path.is_file():
            found = f"has no {FILE_NAME}" if folder.is_dir() else "is not a folder"
            raise PessimixError(f"{folder} {found}. Name the folder of a model that Pessimix saved.")
        try:
            fields = dict(read_json(path))
            version = fields.pop("format_version", None)
            if version == FORMAT_VERSION:
                return cls(**fields)
        except (ValueError, TypeError) as error:
            raise PessimixError(f"{path} is damaged ({error}). Copy the model again.") from error
        newer = isinstance(version, int) and version > FORMAT_VERSION
        remedy = "Upgrade Pessimix." if newer else "No release wrote that, so copy the model again."
        raise PessimixError(f"{path} has format_version {version!r}, and this release reads {FORMAT_VERSION}. {remedy}")
