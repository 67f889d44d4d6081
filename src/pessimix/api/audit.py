"""`pessimix.audit`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any, cast

import pandas as pd

from pessimix.api.audit_sets import AuditSet, column_predictor
from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.config.settings import DeviceSettings
from pessimix.cues.named import GivenCues, named_cues
from pessimix.cues.texts import Texts
from pessimix.data.clusters import CLUSTER
from pessimix.data.dataset import segments
from pessimix.data.tables import Table
from pessimix.errors import PessimixError, argument, warn
from pessimix.model.manifest import choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.opening import as_predictor, manifest_of
from pessimix.report.audit_page import require_audit_folder, write_audit_page
from pessimix.report.fix_commands import ShellFix, as_typed
from pessimix.shortcuts import cue_file
from pessimix.shortcuts.findings import Findings
from pessimix.shortcuts.judging import judge
from pessimix.shortcuts.mining import mine, split_for_search
from pessimix.shortcuts.wording import headline


@dataclass(repr=False)
class Audit(Findings):
    """An audit's findings, which print as their headline and can write their own page."""

    model: str = "the model"
    fix: ShellFix = field(default_factory=ShellFix)

    def write(self, folder: str | Path) -> None:
        """Write report.html, cues.yaml and the JSON files, into a new folder or an earlier audit's."""
        require_audit_folder(Path(folder))
        super().write(folder)
        Path(folder, cue_file.FILE_NAME).write_text(cue_file.cue_file(self), encoding="utf-8")
        write_audit_page(self, self.model, self.fix, Path(folder))

    def to_frame(self) -> pd.DataFrame:
        """A row for each finding."""
        rows = [
            (f.name or f.description, f.label, f.verdict, f.cleared, f.strongest_effect, f.support) for f in self.all
        ]
        return pd.DataFrame(rows, columns=["cue", "label", "verdict", "cleared", "effect", "rows"])

    def __repr__(self) -> str:
        return "\n".join(headline(self))

    def _repr_html_(self) -> str:
        flagged = self.to_frame().query("verdict in ('shortcut', 'relied on')")
        table = flagged.to_html(index=False, max_rows=20, float_format="{:.2f}".format, na_rep="-")
        return "".join(f"<p>{escape(line)}</p>" for line in headline(self)) + table * bool(len(flagged))


@obeys_trust_remote_code
def audit(
    model: Any = None,
    *,
    iid: Table,
    ood: Table | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    map: Mapping[Any, Any] | None = None,
    cues: GivenCues = None,
    predictions: str | None = None,
    labels: Iterable[Any] | None = None,
    tokenizer: Any = None,
    cluster: str | None = None,
    rule: str | None = None,
    max_length: int | None = None,
    ood_text: str | Sequence[str] | None = None,
    ood_label: str | None = None,
    ood_map: Mapping[Any, Any] | None = None,
    examples: int = MiningSettings.examples,
    reduction: str = MiningSettings.reduction,
    steps: int = MiningSettings.steps,
    probed: int = MiningSettings.probed,
    probe_rows: int = MiningSettings.probe_rows,
    seed: int = MiningSettings.seed,
    false_discovery_rate: float = ScoringSettings.false_discovery_rate,
    min_support: int = ScoringSettings.min_support,
    min_counter_examples: int = ScoringSettings.min_counter_examples,
    min_pull: float = ScoringSettings.min_pull,
    max_retention: float = ScoringSettings.max_retention,
    ordered: bool = False,
    device: str = "auto",
    precision: str = "auto",
    trust_remote_code: bool = False,
    cache: str | Path | None = None,
) -> Audit:
    """Find what a model relies on, and test which of it is a shortcut. The arguments are the flags of `pessimix audit`.

    `model` is a Pessimix model, a Hugging Face classifier, the folder or hub name of either, a scikit-learn pipeline,
    or a function from a list of texts to (rows, `labels`) probabilities. With no model, `predictions` names a column of
    its answers. `iid` has labelled rows like the training data that the model was not trained on, and `ood` labelled
    rows from elsewhere. Given a folder as `cache`, an interrupted or repeated audit asks a network nothing twice.
    """
    if (model is None) == (predictions is None):
        raise PessimixError(f"Give either a model, or a column of its answers with {argument('predictions')}.")
    mining = MiningSettings(
        examples, rule, cast(Any, reduction), steps=steps, seed=seed, probed=probed, probe_rows=probe_rows
    )
    scoring = ScoringSettings(false_discovery_rate, min_support, min_counter_examples, min_pull, ordered, max_retention)
    columns, label = choose_columns(manifest_of(model), text, label)
    ood_columns, ood_label = choose_columns(None, ood_text or columns, ood_label or label)
    if len(ood_columns) != len(columns):
        raise PessimixError(f"Expected {len(columns)} column(s) in {argument('ood_text')}, found {len(ood_columns)}.")
    sets = [AuditSet.read(iid, "iid", columns, label, map, predictions, cluster)]
    if ood is not None:
        sets.append(AuditSet.read(ood, "ood", ood_columns, ood_label, ood_map or map, predictions, cluster))
    if cluster is not None and not any(CLUSTER in each.table for each in sets):
        raise PessimixError(f'No table has the column "{cluster}". Name the right one with {argument("cluster")}.')
    named = named_cues(cues, columns, Texts(segments(sets[0].table)))
    if cues is not None and not named:
        warn(f"{argument('cues')} names no cue, so only the mined candidates are tested.")

    answerer = model if predictions is None else column_predictor(sets, predictions)
    hardware, folder = DeviceSettings(device, precision), Path(cache) if cache else None
    predictor = as_predictor(answerer, rule, hardware, labels=labels, tokenizer=tokenizer, columns=columns)
    predictor = predictor if max_length is None else predictor.with_max_length(max_length)
    sets = [each.matched_to(predictor.labels) for each in sets]
    to_search = sets[0].table[:0]
    if predictor.differentiable:
        to_search, held_out = split_for_search(sets[0].table, mining)
        if to_search.empty:
            raise PessimixError(f"{sets[0].name} has one distinct row. The audit searches some and tests others.")
        sets[0] = replace(sets[0], table=held_out)
    # Answers come first, so that a mistaken label map is reported before the slow part.
    inside, *outside = (each.answered_by(predictor, folder) for each in sets)
    mined = mine(predictor, to_search, sets[0].table, named, mining, folder)
    found = judge(mined, inside, outside[0] if outside else None, scoring, columns)
    if outside and all(finding.shortcut_q is None for finding in found.all):
        warn("no candidate had enough rows for both tests, so none could be shown to be a shortcut. Give more rows.")
    flags = [word for column in columns for word in ("--text", column)] + ["--label", label]
    flags += [word for pair in (map or {}).items() for word in ("--map", "{}={}".format(*pair))]
    is_as_trained = (saved := manifest_of(model)) and not map and choose_columns(saved, None) == (columns, label)
    fix = ShellFix(as_typed(model) if isinstance(model, str | Path) else "MODEL", [] if is_as_trained else flags)
    return Audit(
        **vars(found), model=_name_of(model) if predictions is None else f'the column "{predictions}"', fix=fix
    )


def _name_of(model: Any) -> str:
    if not isinstance(model, str | Path):
        return "the model"
    return Path(model).resolve().name if Path(model).exists() else str(model)
