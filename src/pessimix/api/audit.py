"""`pessimix.audit`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.api.audit_labels import SeveralSet
from pessimix.api.audit_sets import AuditSet, set_aside, with_repeats
from pessimix.api.audit_suspects import scanned_suspects
from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.config.cues import GivenCues, named_cues
from pessimix.config.settings import DeviceSettings
from pessimix.cues.texts import Row, Texts
from pessimix.data.clusters import CLUSTER
from pessimix.data.dataset import segments, texts_of
from pessimix.data.tables import Table
from pessimix.errors import PessimixError, argument, warn
from pessimix.model.manifest import choose_several
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.names import Label, label_columns
from pessimix.predictors.opening import manifest_of
from pessimix.predictors.several_labels import is_several
from pessimix.report.audit_page import write_audit
from pessimix.report.fix_commands import Advice, advice_for
from pessimix.shortcuts.budget import allowed_budget
from pessimix.shortcuts.findings import Findings
from pessimix.shortcuts.headline import headline
from pessimix.shortcuts.judging import judge
from pessimix.shortcuts.mining import mine
from pessimix.shortcuts.proposers.base import Search
from pessimix.shortcuts.sides import rows_with
from pessimix.shortcuts.tally import FLAGGED, Tally
from pessimix.shortcuts.wording import untested
from pessimix.terminal import printable


@dataclass(repr=False)
class Audit(Findings):
    """An audit's findings, which print as their headline and can write their own page."""

    model: str = "the model"
    fix: Advice = field(default_factory=Advice)
    taken: dict[str, pd.Index] = field(default_factory=dict)  # the rows of `iid` that hold each named cue, for `.loc`

    def write(self, folder: str | Path) -> None:
        """Write report.html, cues.yaml and the JSON files. Nothing that you wrote or edited in the folder is lost."""
        taken = {
            name: json.loads(rows.to_series().to_json(orient="values", date_format="iso"))
            for name, rows in self.taken.items()
        }
        write_audit(self, self.model, self.fix, Path(folder), taken)

    def to_frame(self) -> pd.DataFrame:
        """A row for each finding, with the model's score as it is, if the cue's link stopped, and if it reversed."""
        cases = ["as_is", "unlinked", "reversed"]
        rows = [
            (
                *(f.name or f.description, f.label, f.away, f.verdict, f.cleared, f.strongest_effect, f.support),
                *((score := f.stakes and getattr(f.stakes, case)) and score.score for case in cases),
                f.symptom_of,
            )
            for f in self.all
        ]
        columns = ["cue", "label", "away", "verdict", "cleared", "effect", "rows", *cases, "symptom_of"]
        frame = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(cases, float))
        return frame if self.summary.labels else frame.drop(columns="away")

    def __repr__(self) -> str:
        return printable("\n".join(headline(self)))

    def _repr_html_(self) -> str:
        places = {id(finding): place for place, finding in enumerate(self.all)}
        shown = [places[id(it)] for it in Tally(self.all, self.summary.text_columns).with_verdict(*FLAGGED)]
        flagged = self.to_frame().iloc[shown].drop(columns=["cleared", "symptom_of"])
        table = flagged.to_html(index=False, max_rows=20, float_format="{:.2f}".format, na_rep="-")
        return "".join(f"<p>{escape(line)}</p>" for line in headline(self)) + table * bool(shown)


@obeys_trust_remote_code
def audit(
    model: Any = None,
    *,
    iid: Table,
    ood: Table | None = None,
    text: str | Sequence[str] | None = None,
    label: Label | None = None,
    map: Mapping[Any, Any] | None = None,
    cues: GivenCues = None,
    predictions: Label | None = None,
    labels: Iterable[Any] | None = None,
    tokenizer: Any = None,
    cluster: str | None = None,
    rule: str | None = None,
    max_length: int | None = None,
    ood_text: str | Sequence[str] | None = None,
    ood_label: Label | None = None,
    ood_map: Mapping[Any, Any] | None = None,
    examples: int = MiningSettings.examples,
    reduction: str = MiningSettings.reduction,
    steps: int = MiningSettings.steps,
    probed: int = MiningSettings.probed,
    probe_rows: int = MiningSettings.probe_rows,
    scan_rows: int = MiningSettings.scan_rows,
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
    max_requests: int | None = None,
    cache: str | Path | None = None,
    search: Table | None = None,
    beside: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Audit:
    """Find what a model relies on, and test which of it is a shortcut. The arguments are the flags of `pessimix audit`.

    `model` is a Pessimix model, a Hugging Face classifier, the folder or hub name of either, a scikit-learn pipeline,
    a prompt file, or a function from a list of texts to (rows, `labels`) probabilities. With no model, `predictions`
    names a column of its answers. `iid` has labelled rows like the training data that the model was not trained on, and
    `ood` labelled rows from elsewhere. `label` is a column of labels or of lists, or several yes/no columns.

    A prompt or a function is asked about at most `max_requests` texts: by default, four for each row. Given a folder as
    `cache`, an interrupted or repeated audit asks nothing twice.

    Attribution searches the rows of `search`, or else some of `iid`. `beside` names other models with the same labels,
    whose accuracy is shown on each finding's counter-examples. `settings` are any other keys that params.yaml has
    under `mining` and `scoring`.
    """
    if (model is None) == (predictions is None):
        raise PessimixError(f"Give either a model, or a column of its answers with {argument('predictions')}.")
    mining, scoring = _settings(
        examples=examples, rule=rule, reduction=reduction, steps=steps, seed=seed, probed=probed, probe_rows=probe_rows,
        false_discovery_rate=false_discovery_rate, min_support=min_support, min_counter_examples=min_counter_examples,
        min_pull=min_pull, ordered=ordered, max_retention=max_retention, scan_rows=scan_rows, **settings,
    )  # fmt: skip
    columns, label = choose_several(manifest_of(model), text, label)
    ood_columns, ood_label = choose_several(None, ood_text or columns, ood_label or label)
    if len(ood_columns) != len(columns):
        raise PessimixError(f"Expected {len(columns)} column(s) in {argument('ood_text')}, found {len(ood_columns)}.")
    said = [] if predictions is None else label_columns(predictions)
    kind = SeveralSet if is_several(iid, label, model, labels, map) else AuditSet
    # The OOD rows come last, so that they have no say in which rows are searched.
    read = [kind.read(iid, "iid", columns, label, map, said, cluster)]
    if search is not None:
        read.append(kind.read(search, "search", columns, label, map, said, None))
    if ood is not None:
        read.append(kind.read(ood, "ood", ood_columns, ood_label, ood_map or map, said, cluster))
    if cluster is not None and not any(CLUSTER in each.table for each in read):
        raise PessimixError(f'No table has the column "{cluster}". Name the right one with {argument("cluster")}.')
    named = named_cues(cues, columns, texts := texts_of(read[0].table))
    if cues is not None and not named:
        warn(f"{argument('cues')} names no cue, so only the mined candidates are tested.")
    read = with_repeats(read)

    first, folder = read[0], Path(cache) if cache else None
    opening: dict[str, Any] = {"device": DeviceSettings(device, precision), "labels": labels, "columns": columns}
    opening["cache"] = folder
    predictor = first.opened(kind.of_columns(read, said) if said else model, rule, tokenizer=tokenizer, **opening)
    predictor = predictor if max_length is None else predictor.with_max_length(max_length)
    others = {name: first.opened(other, None, **opening) for name, other in (beside or {}).items()}
    if any(other.labels != predictor.labels for other in others.values()):
        raise PessimixError(f"A model in {argument('beside')} must have the labels {', '.join(predictor.labels)}.")
    probed_model = first.as_probed(predictor)
    sets, spare = {each.role: each.matched_to(probed_model) for each in read}, dict[Row, str]()
    if predictor.differentiable:  # its first answers can show that it has no gradients after all
        from pessimix.predictors.checked import ROWS_CHECKED, of_every_length  # which needs PyTorch

        predictor.answer(of_every_length(texts, ROWS_CHECKED))
    if predictor.differentiable and mining.examples:
        spare, sets = set_aside(sets, mining)
    if folder and predictor.takes_new_texts and not (predictor.identity or predictor.requests):
        warn(f"this model's answers are not kept in {folder}, since nothing would show that the model had changed.")
    tested = [sets[role] for role in ("iid", "ood") if role in sets]
    rows = [row for each in tested for row in Texts(segments(each.table)).rows]
    budget = allowed_budget([predictor, *others.values()], rows, max_requests, bool(mining.probe_rows))

    # Answers come first, so that a mistaken label map is reported before the slow part.
    answered = [each.answered_by(predictor, others, folder) for each in tested]
    tasks = [list(task) for task in zip(*answered, strict=True)]
    suspects = scanned_suspects(tasks, columns, [*said, *filter(None, [cluster])], named, mining)
    mined = mine(Search(probed_model, answered[0], spare, named, mining, folder, suspects, budget))
    found = judge(mined, tasks, scoring, columns)
    for reason in dict.fromkeys(untested(found, max(tasks, key=lambda sets: sum(each.errors for each in sets)))):
        warn(reason)
    name = f'the column "{", ".join(said)}"' if said else _name_of(model)
    index = first.table.index
    taken = {title: index[rows_with(cue, (), texts)] for title, cue in named.items() if not cue.many_valued}
    opened_with = {"labels": labels, "tokenizer": tokenizer}
    advice = advice_for(model, predictor if kind is AuditSet else None, columns, label, map or {}, said, opened_with)
    return Audit(**vars(found), model=name, fix=advice, taken=taken)


def _settings(**given: Any) -> tuple[MiningSettings, ScoringSettings]:
    """A key that neither knows is a TypeError, as any unknown keyword is."""
    mining = {each.name: given.pop(each.name) for each in fields(MiningSettings) if each.name in given}
    return MiningSettings(**mining), ScoringSettings(**given)


def _name_of(model: Any) -> str:
    if not isinstance(model, str | Path):
        return "the model"
    return Path(model).resolve().name if Path(model).exists() else str(model)
