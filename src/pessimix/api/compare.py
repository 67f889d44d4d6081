"""`pessimix.compare`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.api.compare_sets import SIDES, CompareSet, named_tables
from pessimix.config.cues import GivenCues, named_cues
from pessimix.config.settings import DEFAULT_TOLERANCE, DeviceSettings
from pessimix.cues.kinds import Cue, cue_from_json
from pessimix.data.labels import label_key
from pessimix.data.tables import Table
from pessimix.errors import PessimixError, argument, warn
from pessimix.evaluation.comparison import Differences, compare_sets
from pessimix.model.manifest import choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.opening import as_predictor, fix_record_of, manifest_of
from pessimix.report.compare_page import write_comparison
from pessimix.report.compare_wording import as_text, headline, summary
from pessimix.report.slice_wording import describe
from pessimix.terminal import printable


@dataclass(repr=False)
class Comparison(Differences):
    """How two models differ. It prints as its summary, and can write its own page."""

    changed: pd.DataFrame  # the rows whose answer changed
    cues: dict[str, Cue]
    before: str
    after: str

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"before": self.before, "after": self.after}

    def to_frame(self) -> pd.DataFrame:
        """A row for each slice, with the accuracy that it was judged by under each model, and the change's interval."""
        rows = [
            (each.set, describe(each), (it := each.judged).rows, it.before, it.after, *it.interval, each.verdict)
            for each in self.slices
        ]
        return pd.DataFrame(rows, columns=["set", "slice", "rows", "before", "after", "low", "high", "verdict"])

    def write(self, folder: str | Path) -> None:
        """Write compare.json, changed.jsonl and report.html. A file that you wrote or changed is kept."""
        write_comparison(self, self.to_json(), self.changed, self.cues, Path(folder))

    def __repr__(self) -> str:
        return printable(as_text(self))

    def _repr_html_(self) -> str:
        parts = (
            f"<p>{escape(title)}</p><ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"
            for title, lines in summary(self).items()
        )
        return f"<p><strong>{escape(headline(self))}</strong></p>{''.join(parts)}"


@obeys_trust_remote_code
def compare(
    before: Any,
    after: Any,
    *tables: Table,
    cues: GivenCues = None,
    group: str | Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    map: Mapping[Any, Any] | None = None,
    cluster: str | None = None,
    positive: Any = None,
    tolerance: float = DEFAULT_TOLERANCE,
    labels: Iterable[Any] | None = None,
    tokenizer: Any = None,
    device: str = "auto",
    precision: str = "auto",
    trust_remote_code: bool = False,
) -> Comparison:
    """Show what changed from one model to another, by class, cue and group. The arguments are the command's flags.

    Either model may be of any kind that `audit` takes. Give one or more labelled tables, or a dict of them by name.
    `cues` are those that AFTER was meant to stop leaning on: by default, the ones that `fix` removed from it.
    A slice that loses no more than `tolerance` points is not among the result's `regressions`.
    """
    if not 0 <= tolerance < 100:
        raise PessimixError(f"{argument('tolerance')} is in points, from 0 to below 100, but is {tolerance}.")
    columns, label = compared_columns(before, after, text, label)
    groups = [group] if isinstance(group, str) else list(group or ())
    sets = [CompareSet.read(each, name, columns, label, groups, cluster) for name, each in named_tables(tables).items()]
    _require_columns(sets, groups, cluster)
    removed = _removed_cues(after)
    named = _usable(removed) if cues is None else named_cues(cues, columns, sets[0].texts)
    if cues is not None and not named:
        warn(f"{argument('cues')} names no cue, so every loss counts towards a regression.")

    hardware = DeviceSettings(device, precision)
    labels = list(labels) if isinstance(labels, Iterator) else labels  # since both models read it
    predictors = [
        as_predictor(model, None, hardware, labels=labels, tokenizer=tokenizer, columns=columns)
        for model in (before, after)
    ]
    known = {label_key(own): own for predictor in predictors for own in predictor.labels}
    if unknown := [key for key in map or () if label_key(key) not in known]:
        raise PessimixError(
            f'{argument("map")} names "{unknown[0]}", but the models\' labels are {", ".join(known.values())}.'
        )
    maps = [each.label_maps(predictors, map or {}) for each in sets]  # so that a mistake comes before the slow part
    paired = [each.answered_by(predictors, some) for each, some in zip(sets, maps, strict=True)]
    cue_labels: dict[str, str] = {}
    for fixed, own in removed.values():
        for name in [name for name, cue in named.items() if cue.key == fixed.key and fixed.can_be_saved]:
            named[name] = fixed  # as it was fitted for the fix, and not anew on these rows
            cue_labels |= {name: own} if own else {}
    strength = (fix_record_of(after) or {}).get("strength", 1.0)
    found = compare_sets(paired, named, cue_labels, None if positive is None else str(positive), tolerance, strength)
    changed = pd.concat([each.changed_rows(answers) for each, answers in zip(sets, paired, strict=True)])
    names = [_name_of(model, side) for model, side in zip((before, after), SIDES, strict=True)]
    return Comparison(found.sets, tolerance, changed.reset_index(drop=True), named, *names)


def compared_columns(
    before: Any, after: Any, text: str | Sequence[str] | None, label: str | None
) -> tuple[list[str], str]:
    """Those given, or else those of whichever model Pessimix saved."""
    manifests = [manifest for model in (before, after) if (manifest := manifest_of(model))]
    chosen = [choose_columns(manifest, text, label) for manifest in manifests] or [choose_columns(None, text, label)]
    if chosen[0][0] != chosen[-1][0]:
        raise PessimixError(
            f"BEFORE reads {' and '.join(chosen[0][0])}, but AFTER reads {' and '.join(chosen[-1][0])}. "
            f"Name the text columns with {argument('text')}."
        )
    return chosen[0]


def _require_columns(sets: Sequence[CompareSet], groups: Sequence[str], cluster: str | None) -> None:
    if not sets:
        raise PessimixError("Give at least one labelled table to compare the models on.")
    missing = [(column, "group") for column in groups if not any(column in each.groups for each in sets)]
    if cluster is not None and all(each.cluster_names is None for each in sets):
        missing.append((cluster, "cluster"))
    if missing:
        column, role = missing[0]
        raise PessimixError(f'No table has the column "{column}". Name the right one with {argument(role)}.')


def _removed_cues(model: Any) -> dict[str, tuple[Cue, str | None]]:
    """What `fix` recorded in a model: each cue by name, with the label that it agreed with."""
    try:
        record = fix_record_of(model)
        return {entry["name"]: (cue_from_json(entry), entry["label"]) for entry in record["cues"]} if record else {}
    except (LookupError, TypeError, ValueError) as error:
        raise PessimixError(f"AFTER's record of its fix is damaged ({error!r}). Copy the model again.") from error


def _usable(removed: Mapping[str, tuple[Cue, str | None]]) -> dict[str, Cue]:
    if functions := [name for name, (cue, _) in removed.items() if not cue.can_be_saved]:
        warn(f"a model does not keep a cue's function. To slice by {', '.join(functions)}, give {argument('cues')}.")
    return {name: cue for name, (cue, _) in removed.items() if name not in functions}


def _name_of(model: Any, default: str) -> str:
    if not isinstance(model, str | Path):
        return default
    return Path(model).resolve().name if Path(model).exists() else str(model)
