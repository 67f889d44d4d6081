"""pessimix.json: what a saved model says about itself. Reading it loads no weights and no PyTorch."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pessimix.config.settings import require_rule
from pessimix.errors import PessimixError, argument
from pessimix.files import write_json
from pessimix.model.threshold import Threshold

FORMAT_VERSION = 2  # which adds `threshold`. A model with none is written as version 1
FILE_NAME = "pessimix.json"
FIX_FILE = "fix.json"  # in a fixed Hugging Face folder, what a manifest has under training.fix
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
    threshold: Threshold | None = None

    @property
    def fixed_cues(self) -> list[dict[str, Any]]:
        """What `fix` recorded of each cue that it removed."""
        return self.training.get("fix", {}).get("cues", [])

    def describe(self) -> str:
        """A few lines for a person."""
        lines = [f"A classifier of {' and '.join(self.text_columns)} into {', '.join(self.labels)}."]
        if params := self.training.get("params"):
            lines.append(f"Method: {params['method']}, on {params['encoder']['name']}. Default rule: {self.rule}.")
        if dev := self.training.get("dev"):
            balanced = f", balanced {dev['balanced_accuracy']:.1%}" if dev.get("balanced_accuracy") is not None else ""
            name = "cue-neutral dev" if self.training.get("fix", {}).get("tried") else "dev"
            lines.append(f"Epoch {self.training['epoch']}, with {name} accuracy {dev['accuracy']:.1%}{balanced}.")
        if self.threshold:
            lines.append(self.threshold.describe(self.rule))
        return "\n".join(lines)

    def write(self, folder: Path) -> None:
        fields = {key: value for key, value in asdict(self).items() if value is not None}
        write_json(folder / FILE_NAME, {"format_version": FORMAT_VERSION if self.threshold else 1, **fields})

    @classmethod
    def saved_in(cls, folder: Path) -> Manifest | None:
        """None for anything but the folder of a model that Pessimix saved."""
        return cls.read(folder) if (folder / FILE_NAME).is_file() else None

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / FILE_NAME
        if not path.is_file():
            found = f"has no {FILE_NAME}" if folder.is_dir() else "is not a folder"
            raise PessimixError(f"{folder} {found}. Name the folder of a model that Pessimix saved.")
        try:
            fields = dict(json.loads(path.read_bytes()))  # as bytes, it may start with an editor's byte order mark
            version = fields.pop("format_version", None)
            if version in (1, FORMAT_VERSION):
                threshold = fields.pop("threshold", None)
                return _checked(cls(**fields, threshold=Threshold.from_json(threshold) if threshold else None))
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise PessimixError(f"{path} is damaged ({error}). Mend it, or copy the model again.") from error
        newer = isinstance(version, int) and version > FORMAT_VERSION
        remedy = "Upgrade Pessimix." if newer else "No release wrote that, so copy the model again."
        raise PessimixError(
            f"{path} has format_version {version!r}, and this release reads up to {FORMAT_VERSION}. {remedy}"
        )


def _checked(manifest: Manifest) -> Manifest:
    """Users may edit the file, so no field is taken on trust."""
    labels, columns = manifest.labels, manifest.text_columns
    checks = {
        "labels": (_is_list_of(str, labels) and len(set(labels)) == len(labels) > 1, "two or more different texts"),
        "text_columns": (_is_list_of(str, columns) and len(columns) in (1, 2), "a list of one or two names"),
        "max_length": (_are_counts([manifest.max_length]), "a whole number above 0"),
        "head": (_classes_of(manifest.head), "the shape of a head of kind mixture or mlp"),
        "label_column": (isinstance(manifest.label_column, str), "a name"),
        "rule": (isinstance(manifest.rule, str), "a rule's name"),
    }
    for name, (holds, expected) in checks.items():
        if not holds:
            raise ValueError(f"{name} should be {expected}, but is {getattr(manifest, name)!r:.80}")
    if (classes := _classes_of(manifest.head)) != len(labels):
        raise ValueError(f"it has {len(labels)} labels, but its head has {classes} outputs")
    require_rule(manifest.rule, has_discount=True)
    if manifest.threshold:
        manifest.threshold.target.positive_among(labels)
        if manifest.rule not in manifest.threshold.by_rule:
            raise ValueError(f"it has no threshold for its rule, {manifest.rule}")
    try:
        manifest.describe()
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError("training is not the record that Pessimix wrote; {} will do in its place") from error
    return manifest


def _classes_of(head: object) -> int | None:
    """None unless it is the `spec` of a head."""
    match head:
        case {"kind": "mixture", "hidden_size": hidden_size, "classes": classes, "experts": experts, **others}:
            return classes if _are_counts([hidden_size, classes, experts]) and not others else None
        case {"kind": "mlp", "sizes": [_, *_, classes] as sizes, **others}:
            return classes if _are_counts(sizes) and not others else None
    return None


def _is_list_of(kind: type, values: object) -> bool:
    return isinstance(values, list) and all(type(value) is kind for value in values)


def _are_counts(values: Any) -> bool:
    return _is_list_of(int, values) and min(values) > 0


def choose_columns(
    manifest: Manifest | None, text: str | Sequence[str] | None, label: str | None = None
) -> tuple[list[str], str]:
    """The text columns and the label column: those given, or else the ones that the model was trained on."""
    given = [] if text is None else [str(text)] if isinstance(text, str | int) else list(map(str, text))
    if manifest is None:
        if not given:
            raise PessimixError(
                "Only a model that Pessimix saved knows its columns. Check the model's path, or name the text column "
                f"(both, for pairs) with {argument('text')}."
            )
        return given, "label" if label is None else str(label)
    if given and len(given) != len(manifest.text_columns):
        raise PessimixError(
            f"The model reads {len(manifest.text_columns)} text column(s) ({', '.join(manifest.text_columns)}), "
            f"but {argument('text')} names {len(given)}."
        )
    return given or list(manifest.text_columns), manifest.label_column if label is None else str(label)
