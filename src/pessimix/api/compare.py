"""`pessimix.compare`."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.api.compare_sets import SIDES, CompareSet, Task, named_tables
from pessimix.config.cues import GivenCues, named_cues
from pessimix.config.prompt_paths import is_prompt_file
from pessimix.config.settings import DEFAULT_TOLERANCE, DeviceSettings
from pessimix.cues.kinds import Cue, cue_from_json
from pessimix.cues.texts import Texts
from pessimix.data.labels import label_key
from pessimix.data.tables import Table, has_column
from pessimix.errors import PessimixError, argument, warn
from pessimix.evaluation.comparison import Differences, compare_divided
from pessimix.evaluation.subsets import divide
from pessimix.model.manifest import choose_several
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.names import Label
from pessimix.predictors.base import Predictor
from pessimix.predictors.opening import as_predictor, fix_record_of, manifest_of
from pessimix.predictors.requests import allow_requests
from pessimix.predictors.several_labels import is_several, open_several
from pessimix.report.changed_rows import changed_rows
from pessimix.report.compare_page import write_comparison
from pessimix.report.compare_wording import as_text, headline, summary
from pessimix.report.slice_wording import describe
from pessimix.terminal import printable


@dataclass(repr=False)
class Comparison(Differences):
    """How two models differ. It prints as its summary, and can write its own page."""

    changed: pd.DataFrame  # the rows whose answer changed
    cues: dict[str, Cue]
    columns: list[str]  # of the texts
    before: str
    after: str

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"before": self.before, "after": self.after}

    def to_frame(self) -> pd.DataFrame:
        """A row for each slice, with the share right that each model was judged by, and the change's interval."""
        rows = []
        for each in self.slices:
            it = each.accuracy if each.judged is each.answered else each.judged
            row: dict[str, Any] = {"task": each.task} if each.task else {}
            row |= {"set": each.set, "slice": describe(each), "rows": it.rows, "before": it.before, "after": it.after}
            row |= {"low": it.interval[0], "high": it.interval[1], "verdict": each.verdict}
            if each.answered:
                row |= dict(zip(("unanswered_before", "unanswered_after"), each.unanswered, strict=True))
            rows.append(row)
        return pd.DataFrame(rows).fillna({"unanswered_before": 0, "unanswered_after": 0})

    def write(self, folder: str | Path) -> None:
        """Write compare.json, changed.jsonl and report.html. A file that you wrote or changed is kept."""
        write_comparison(self, self.to_json(), self.changed, self.cues, self.columns, Path(folder))

    def __repr__(self) -> str:
        return printable(as_text(self))

    def _repr_html_(self) -> str:
        parts = (
            f"<p>{escape(title)}</p><ul>{''.join(f'<li>{escape(line.text)}</li>' for line in lines)}</ul>"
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
    label: Label | None = None,
    map: Mapping[Any, Any] | None = None,
    cluster: str | None = None,
    positive: Any = None,
    tolerance: float = DEFAULT_TOLERANCE,
    max_requests: int | None = None,
    cache: str | Path | None = None,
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
    `max_requests` and the folder `cache` are for prompts and functions, and cover both models and all the tables.
    """
    if not 0 <= tolerance < 100:
        raise PessimixError(f"{argument('tolerance')} is in points, from 0 to below 100, but is {tolerance}.")
    models, given = (before, after), named_tables(tables)
    labels = list(labels) if isinstance(labels, Iterator) else labels  # since both models read it
    columns, label = compared_columns(before, after, text, label)
    groups = [group] if isinstance(group, str) else list(group or ())
    several = any(is_several(table, label, model, labels, map) for table in given.values() for model in models)
    sets = [CompareSet.read(each, name, columns, label, several, groups, cluster) for name, each in given.items()]
    _require_columns(given.values(), groups, cluster)
    named, cue_labels = _cues(after, cues, columns, sets[0].texts)

    wanted = list({label_key(it): it for each in sets if each.several for it in each.several.labels}.values())
    hardware = DeviceSettings(device, precision)
    opening = {"labels": labels, "tokenizer": tokenizer, "columns": columns, "cache": cache}
    predictors = [
        open_several(model, wanted, hardware, **opening) if several else as_predictor(model, None, hardware, **opening)
        for model in models
    ]
    _require_map(predictors, map or {})
    tasks = {each.name: each.tasks(predictors, map or {}, wanted) for each in sets}
    positive = _positive(positive, [task for some in tasks.values() for task in some])
    # A cue past its maximum length cannot have pulled BEFORE.
    read = {each.name: predictors[0].read(each.texts) for each in sets}
    divisions = divide({each.name: (read[each.name], each.groups) for each in sets}, named)

    # Any mistake has come by now, before the part that is slow or paid for.
    allow_requests(predictors, (row for each in sets for row in each.texts.rows), max_requests)
    paired = [it for each in sets for it in each.answered_by(predictors, tasks[each.name], read[each.name])]
    has_strength = not several and not is_prompt_file(after)
    strength = (fix_record_of(after) or {}).get("strength", 1.0) * has_strength
    found = compare_divided(paired, divisions, cue_labels, positive, tolerance, strength)
    changed = changed_rows(found, paired, divisions, {each.name: each.table for each in sets})
    return Comparison(found.sets, tolerance, changed, named, columns, *_names(before, after))


def compared_columns(
    before: Any, after: Any, text: str | Sequence[str] | None, label: Label | None
) -> tuple[list[str], list[str]]:
    """Those given, or else those of whichever model Pessimix saved."""
    manifests = [manifest for model in (before, after) if (manifest := manifest_of(model))]
    chosen = [choose_several(manifest, text, label) for manifest in manifests] or [choose_several(None, text, label)]
    if chosen[0][0] != chosen[-1][0]:
        raise PessimixError(
            f"BEFORE reads {' and '.join(chosen[0][0])}, but AFTER reads {' and '.join(chosen[-1][0])}. "
            f"Name the text columns with {argument('text')}."
        )
    return chosen[0]


def _require_columns(tables: Collection[Table], groups: Sequence[str], cluster: str | None) -> None:
    if not tables:
        raise PessimixError("Give at least one labelled table to compare the models on.")
    for column, role in [*((column, "group") for column in groups), (cluster, "cluster")]:
        if column is not None and not any(has_column(table, column) for table in tables):
            raise PessimixError(f'No table has the column "{column}". Name the right one with {argument(role)}.')


def _require_map(predictors: Sequence[Predictor], names: Mapping[Any, Any]) -> None:
    known = {label_key(own): own for predictor in predictors for own in predictor.labels}
    if unknown := [key for key in names if label_key(key) not in known]:
        raise PessimixError(
            f'{argument("map")} names "{unknown[0]}", but the models\' labels are {", ".join(known.values())}.'
        )


def _positive(given: Any, tasks: Sequence[Task]) -> str | None:
    if given is None:
        return None
    if tasks[0].label:
        raise PessimixError(f"Each of several labels is its own positive class. Leave out {argument('positive')}.")
    if not any(task.has_class(str(given)) for task in tasks):
        found = dict.fromkeys(task.maps[0].labels[number] for task in tasks for number in task.gold.tolist())
        raise PessimixError(
            f'{argument("positive")} takes one label of a table that has two, but found "{given}". '
            f"The tables' labels are {', '.join(list(found)[:10])}."
        )
    return str(given)


def _cues(after: Any, given: GivenCues, columns: Sequence[str], texts: Texts) -> tuple[dict[str, Cue], dict[str, str]]:
    """By name, and the label that each agreed with, where a fix recorded that."""
    removed, labels = _removed_cues(after), dict[str, str]()
    named = _usable(removed) if given is None else named_cues(given, columns, texts)
    if given is not None and not named:
        warn(f"{argument('cues')} names no cue, so every loss counts towards a regression.")
    for fixed, own in removed.values():
        for name in [name for name, cue in named.items() if cue.key == fixed.key and fixed.can_be_saved]:
            named[name] = fixed  # as it was fitted for the fix, and not anew on these rows
            labels |= {name: own} if own else {}
    return named, labels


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


def _names(before: Any, after: Any) -> list[str]:
    """Two files of one name, such as two versions of a prompt, are told apart by their folders."""

    def name(model: Any, default: str, parts: int) -> str:
        if not isinstance(model, str | Path):
            return default
        return "/".join(Path(model).resolve().parts[1:][-parts:]) if Path(model).exists() else str(model)

    short, long = ([name(*each, parts) for each in zip((before, after), SIDES, strict=True)] for parts in (1, 2))
    return long if short[0] == short[1] and long[0] != long[1] else short
