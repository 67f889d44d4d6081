"""`pessimix.audit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, cast

import pandas as pd

from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.config.settings import DeviceSettings
from pessimix.data.label_map import match_labels
from pessimix.data.labels import canonical_labels
from pessimix.data.tables import Table, labelled_table, require_labels, source_of
from pessimix.errors import PessimixError, argument, warn
from pessimix.model.manifest import choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.base import Predictor
from pessimix.predictors.opening import as_predictor, manifest_of
from pessimix.report.audit_page import require_audit_folder, write_audit_page
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.findings import Findings
from pessimix.shortcuts.judging import judge
from pessimix.shortcuts.mining import mine, split_for_search
from pessimix.shortcuts.wording import headline


@dataclass(repr=False)
class Audit(Findings):
    """An audit's findings, which print as their headline and can write their own page."""

    model: str = "the model"

    def write(self, folder: str | Path) -> None:
        """Write report.html and the JSON files, into a new folder or an earlier audit's."""
        require_audit_folder(Path(folder))
        super().write(folder)
        write_audit_page(self, self.model, Path(folder))

    def to_frame(self) -> pd.DataFrame:
        """A row for each finding."""
        rows = [(f.description, f.label, f.verdict, f.reliance and f.reliance.pull, f.support) for f in self.all]
        return pd.DataFrame(rows, columns=["cue", "label", "verdict", "pull", "rows"])

    def __repr__(self) -> str:
        return "\n".join(headline(self))

    def _repr_html_(self) -> str:
        flagged = self.to_frame().query("verdict in ('shortcut', 'relied on')")
        table = flagged.to_html(index=False, max_rows=20, float_format="{:.2f}".format, na_rep="-")
        return "".join(f"<p>{escape(line)}</p>" for line in headline(self)) + table * bool(len(flagged))


@obeys_trust_remote_code
def audit(
    model: Any,
    *,
    iid: Table,
    ood: Table | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    map: Mapping[Any, Any] | None = None,
    rule: str | None = None,
    ood_text: str | Sequence[str] | None = None,
    ood_label: str | None = None,
    ood_map: Mapping[Any, Any] | None = None,
    examples: int = MiningSettings.examples,
    reduction: str = MiningSettings.reduction,
    steps: int = MiningSettings.steps,
    seed: int = MiningSettings.seed,
    false_discovery_rate: float = ScoringSettings.false_discovery_rate,
    min_support: int = ScoringSettings.min_support,
    min_counter_examples: int = ScoringSettings.min_counter_examples,
    min_pull: float = ScoringSettings.min_pull,
    ordered: bool = False,
    device: str = "auto",
    precision: str = "auto",
    trust_remote_code: bool = False,
    cache: str | Path | None = None,
) -> Audit:
    """Find what a model relies on, and test which of it is a shortcut. The arguments are the flags of `pessimix audit`.

    `iid` has labelled rows like the training data that the model was not trained on, and `ood` labelled rows from
    elsewhere. Given a folder as `cache`, an interrupted or repeated audit asks the model nothing twice.
    """
    mining = MiningSettings(examples, rule, cast(Any, reduction), steps=steps, seed=seed)
    scoring = ScoringSettings(false_discovery_rate, min_support, min_counter_examples, min_pull, ordered)
    columns, label = choose_columns(manifest_of(model), text, label)
    ood_columns, ood_label = choose_columns(None, ood_text or columns, ood_label or label)
    if len(ood_columns) != len(columns):
        raise PessimixError(f"Expected {len(columns)} column(s) in {argument('ood_text')}, found {len(ood_columns)}.")
    inside = _Labelled.read(iid, "iid", columns, label, map)
    outside = None if ood is None else _Labelled.read(ood, "ood", ood_columns, ood_label, ood_map or map)
    predictor, folder = as_predictor(model, rule, DeviceSettings(device, precision)), Path(cache) if cache else None

    for each in filter(None, (inside, outside)):
        each.match_labels(predictor)
    to_search, inside.table = split_for_search(inside.table, mining)
    if to_search.empty:
        raise PessimixError(f"{inside.name} has one distinct row. The audit needs some to search and others to test.")
    # Answers come first, so that a mistaken label map is reported before the slow part.
    answered = inside.answered_by(predictor, folder), outside.answered_by(predictor, folder) if outside else None
    found = judge(mine(predictor, to_search, inside.table, mining, folder), *answered, scoring)
    if ood is not None and all(finding.shortcut_q is None for finding in found.all):
        warn("no candidate had enough rows for both tests, so this audit clears nothing. Give more rows.")
    return Audit(**vars(found), model=_name_of(model))


@dataclass
class _Labelled:
    name: str
    table: pd.DataFrame
    names: Mapping[Any, Any]  # the model's label -> the table's

    @classmethod
    def read(cls, given: Table, role: str, text: list[str], label: str, names: Mapping[Any, Any] | None) -> "_Labelled":
        name = source_of(given, f"the {role} table")
        table = labelled_table(given, text, label, name, prefix="ood_" * (role == "ood"))
        if table.empty:
            raise PessimixError(f"{name} has no rows to audit.")
        require_labels(table["label"], name)
        return cls(name, table, names or {})

    def match_labels(self, predictor: Predictor) -> None:
        label_map = match_labels(predictor.labels, self.names, self.table["label"].unique(), self.name)
        self.table = self.table.assign(label=canonical_labels(self.table["label"], label_map.labels).array)
        self.names = label_map.names

    def answered_by(self, predictor: Predictor, cache: Path | None) -> AnsweredSet:
        answered = AnsweredSet.of(predictor, Path(self.name).name, self.table, self.names, cache)
        answered.label_map.warn_if_permuted(answered.label_map.confusion(answered.answers, answered.gold))
        return answered


def _name_of(model: Any) -> str:
    if not isinstance(model, str | Path):
        return "the model"
    return Path(model).resolve().name if Path(model).exists() else str(model)
