"""pessimix.json: what a saved model says about itself. Reading it loads no weights and no PyTorch."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pessimix.config.settings import BUDGETED, DEFAULT_RULE, RULES, require_rule
from pessimix.errors import PessimixError, argument
from pessimix.files import write_json
from pessimix.model.threshold import Threshold
from pessimix.names import Label, label_columns, one_label

if TYPE_CHECKING:  # they load NumPy, which `--help` should not wait for
    from pessimix.model.cue_model import CueModel
    from pessimix.model.discount import Discount

# 2 adds `threshold`, and 3 `subtraction`. A model is written in the lowest version that holds it.
FORMAT_VERSION = 3
FILE_NAME = "pessimix.json"
FIX_FILE = "fix.json"  # in a fixed Hugging Face folder, what a manifest has under training.fix
DISCOUNT_FILE = "discount.json"  # only in models that earlier releases saved


@dataclass(frozen=True)
class Manifest:
    labels: list[str]
    text_columns: list[str]
    max_length: int
    head: dict[str, Any]
    label_column: str = "label"
    rule: str = DEFAULT_RULE
    training: dict[str, Any] = field(default_factory=dict)  # for the model card; predictions never depend on it
    threshold: Threshold | None = None
    subtraction: CueModel | Discount | None = None  # taken from the scores under every rule, before any threshold

    def rule_named(self, name: str | None) -> str:
        """The default, if there is no name. Earlier releases put a subtraction under the name `budgeted`."""
        return DEFAULT_RULE if name == BUDGETED and self.subtraction else name or self.rule

    def unadjusted(self) -> Manifest:
        """That of the network alone: what was fitted to its scores does not hold for a model made from it."""
        return replace(self, rule=self.rule if self.rule in RULES else DEFAULT_RULE, threshold=None, subtraction=None)

    @property
    def fixed_cues(self) -> list[dict[str, Any]]:
        """What `fix` recorded of each cue that it removed."""
        return self.training.get("fix", {}).get("cues", [])

    def describe(self) -> str:
        """A few lines for a person."""
        lines = [f"A classifier of {' and '.join(self.text_columns)} into {', '.join(self.labels)}."]
        if params := self.training.get("params"):
            rule = f" Default rule: {self.rule}." if self.head.get("experts", 1) > 1 or self.rule == BUDGETED else ""
            lines.append(f"Method: {params['method']}, on {params['encoder']['name']}.{rule}")
        if dev := self.training.get("dev"):
            balanced = f", balanced {dev['balanced_accuracy']:.1%}" if dev.get("balanced_accuracy") is not None else ""
            name = "cue-neutral dev" if self.training.get("fix", {}).get("remedy", "subtract") != "subtract" else "dev"
            lines.append(f"Epoch {self.training['epoch']}, with {name} accuracy {dev['accuracy']:.1%}{balanced}.")
        if self.threshold:
            lines.append(self.threshold.describe(self.rule))
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        fields = {key: value for key, value in asdict(replace(self, subtraction=None)).items() if value is not None}
        if not self.subtraction:
            return {"format_version": 2 if self.threshold else 1, **fields}
        return {"format_version": 3, **fields, "subtraction": self.subtraction.to_json()}

    def write(self, folder: Path) -> None:
        write_json(folder / FILE_NAME, self.to_json())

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
            manifest = _checked(_from_json(fields)) if version in range(1, FORMAT_VERSION + 1) else None
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            raise PessimixError(f"{path} is damaged ({error}). Mend it, or copy the model again.") from error
        if manifest:
            return _with_old_subtraction(manifest, folder)
        newer = isinstance(version, int) and version > FORMAT_VERSION
        remedy = "Upgrade Pessimix." if newer else "No release wrote that, so copy the model again."
        raise PessimixError(
            f"{path} has format_version {version!r}, and this release reads up to {FORMAT_VERSION}. {remedy}"
        )

    def discount_in(self, folder: Path) -> Discount | None:
        from pessimix.model.discount import Discount

        return Discount.saved_in(folder, len(self.labels), len(self.text_columns))


def _from_json(fields: dict[str, Any]) -> Manifest:
    if fields.get("threshold"):
        fields["threshold"] = Threshold.from_json(fields["threshold"])
    if (stored := fields.get("subtraction")) is not None:
        from pessimix.model.cue_model import CueModel
        from pessimix.model.discount import Discount

        fields["subtraction"] = Discount(stored["discount"]) if "discount" in stored else CueModel.from_json(stored)
    return Manifest(**fields)


def _with_old_subtraction(manifest: Manifest, folder: Path) -> Manifest:
    """Before format 3, `subtract` wrote discount.json, and held only under the rule `budgeted`."""
    discount = manifest.discount_in(folder)
    if manifest.subtraction or not discount or not discount.is_subtraction:
        return manifest
    if threshold := manifest.threshold:  # the other rules' were set on scores from which nothing was taken
        probability = threshold.by_rule.get(BUDGETED, threshold.by_rule[manifest.rule])
        threshold = replace(threshold, by_rule=dict.fromkeys(RULES, probability))
    return replace(manifest.unadjusted(), threshold=threshold, subtraction=discount)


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
    require_rule(manifest.rule)
    if subtraction := manifest.subtraction:
        from pessimix.cues.texts import Texts

        if (found := subtraction.logits(Texts([["a"]] * len(columns))).shape[1]) != len(labels):
            raise ValueError(f"it has {len(labels)} labels, but its subtraction is for {found}")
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
    manifest: Manifest | None, text: str | Sequence[str] | None, label: Label | None = None
) -> tuple[list[str], str]:
    """The text columns and the label column: those given, or else the ones that the model was trained on."""
    given = [] if text is None else [str(text)] if isinstance(text, str | int) else list(map(str, text))
    if manifest is None:
        if not given:
            raise PessimixError(
                "Only a model that Pessimix saved knows its columns. Check the model's path, or name the text column "
                f"(both, for pairs) with {argument('text')}."
            )
        return given, "label" if label is None else one_label(label)
    if given and len(given) != len(manifest.text_columns):
        raise PessimixError(
            f"The model reads {len(manifest.text_columns)} text column(s) ({', '.join(manifest.text_columns)}), "
            f"but {argument('text')} names {len(given)}."
        )
    return given or list(manifest.text_columns), manifest.label_column if label is None else one_label(label)


def choose_several(
    manifest: Manifest | None, text: str | Sequence[str] | None, label: Label | None
) -> tuple[list[str], list[str]]:
    """`choose_columns`, for the verbs that take several label columns."""
    columns, default = choose_columns(manifest, text)
    return columns, [default] if label is None else label_columns(label)
