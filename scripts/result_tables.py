"""One task's part of the two pages of results, from the outputs of the pipeline in the current folder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from hate_figures import FALSE_ALARMS, RECALL, on_hatecheck, on_test

from pessimix.data.dataset import Dataset, SetInfo
from pessimix.evaluation.gold_set import LogProbs
from pessimix.evaluation.metrics import over_seeds
from pessimix.evaluation.seeds import SeedTable
from pessimix.pipeline.evaluating import seed_table
from pessimix.pipeline.shipping import reasons_not_to_ship
from pessimix.pipeline.task import FIXED, Task
from pessimix.report.answer import DO_NOT_SHIP
from pessimix.report.blocks import signed, with_interval
from pessimix.report.pages import points

Figure = dict[str, Any]  # mean, std and seeds
HELD_OUT = ("anli", "paws_wiki", "dynasent")  # every other OOD set was used in development
CONTROL = "↳ its shift control"
METRICS = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "auc": "AUC"}


@dataclass(frozen=True)
class Run:
    task: Task

    @cached_property
    def evaluation(self) -> dict[str, Any]:
        return self.task.evaluation

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        return {kind: self.task.dataset(kind) for kind in ("iid", "ood")}

    @property
    def ood_sets(self) -> dict[str, SetInfo]:
        return self.datasets["ood"].sets

    @property
    def fix(self) -> dict[str, Any] | None:
        return self.evaluation["against_plain"].get(FIXED)

    def plain_and_fixed_scores(self) -> tuple[list[LogProbs], list[LogProbs]]:
        assert self.fix
        return self.scores.by_rule("erm")["mixture"], self.scores.by_rule(FIXED)[self.fix["rule"]]

    def rows(self, name: str) -> pd.DataFrame:
        return self.datasets[self._kind(name)].table(name)

    def record(self, model: str) -> dict[str, Any]:
        return self.task.run(model).record

    @cached_property
    def scores(self) -> SeedTable:
        """For the figures that evaluation.json lacks."""
        return seed_table(self.task)[0]

    def _kind(self, name: str) -> str:
        return "ood" if name in self.ood_sets else "iid"


@dataclass(frozen=True)
class Measure:
    name: str
    plain: Figure
    fixed: Figure | None
    gain: dict[str, float] | None = None  # with its interval, where the pipeline works one out
    is_headline: bool = True

    def summary(self) -> list[str]:
        if not self.fixed:
            return [self.name, points(self.plain["mean"]), "", ""]
        change = with_interval(self.gain) if self.gain else signed(self.fixed["mean"] - self.plain["mean"])
        return [self.name, points(self.plain["mean"]), points(self.fixed["mean"]), change]


def summary_rows(run: Run) -> list[list[str]]:
    """Each is a measure, the plain model's mean, the fixed one's, and the change."""
    return [measure.summary() for measure in _measures(run) if measure.is_headline]


def tables_by_seed(run: Run) -> str:
    sides = ["plain", "fixed"] if run.fix else ["plain"]
    rows = ([each.name, *(_seeds(getattr(each, side)) for side in sides)] for each in _measures(run))
    return "\n\n".join([_setting(run), _table(["", *sides], rows), _models(run), _sweep(run)])


def _measures(run: Run) -> Iterator[Measure]:
    plain, fixed = run.evaluation["models"]["erm"]["rules"]["mixture"], run.fix and run.fix["own"]
    is_hate = run.task.name == "hate"  # whose accuracy on test mostly follows the threshold, as hate is rare
    if is_hate and run.fix:
        yield from _hate_measures(run)
    wanted = [(name, "balanced_accuracy", True) for name in run.ood_sets] + [("test", "accuracy", not is_hate)]
    wanted += [("test", "auc", is_hate)] + [(name, "auc", False) for name in run.ood_sets]
    for name, metric, is_headline in wanted:
        title, gain = f"{METRICS[metric]} on {_set_name(run, name)}", run.fix and run.fix["gain"][name].get(metric)
        yield Measure(title, plain[name][metric], fixed and fixed[name][metric], gain, is_headline)


def _hate_measures(run: Run) -> Iterator[Measure]:
    scores = run.plain_and_fixed_scores()
    plain, fixed = (over_seeds([_hate_figures(run, each) for each in by_seed]) for by_seed in scores)
    recalls = [name for name in plain if name.startswith(RECALL)]
    worst = min(recalls, key=lambda name: fixed[name]["mean"] - plain[name]["mean"])
    for name in plain:
        is_headline = name == worst or name.startswith(FALSE_ALARMS)
        yield Measure(f"{name} †", plain[name], fixed[name], is_headline=is_headline)


def _setting(run: Run) -> str:
    params, advice = run.record("erm")["params"], run.evaluation["recommendation"]
    encoder, sets = params["encoder"], run.datasets["iid"].sets
    frozen = f", with its lowest {encoder['frozen_layers']} layers frozen" * bool(encoder["frozen_layers"])
    is_stopped = reasons_not_to_ship([run.task])[run.task.name]
    verdict = f", but then says “{DO_NOT_SHIP}”" if is_stopped else "."
    return (
        f"{sets['train'].rows:,} training rows × {params['training']['epochs']} epochs, and {sets['dev'].rows:,} dev "
        f"rows. The encoder is {encoder['name']}{frozen}.\n"
        f"The pipeline recommends “{_row_name(advice['model'], advice['rule'])}”{verdict}{_about_the_fix(run)}"
    )


def _models(run: Run) -> str:
    def row(name: str, sets: dict[str, Any]) -> list[str]:
        figures = [sets["test"]["accuracy"], *(sets[each]["balanced_accuracy"] for each in run.ood_sets)]
        in_distribution, *shifted = map(_with_seeds, figures)
        return [name, "" if "control" in name else in_distribution, *shifted]  # a control is another shift on each set

    models = run.evaluation["models"]
    rows = []
    if run.fix:
        shifted = run.scores.control(*run.plain_and_fixed_scores())
        rows.append(row("the fix's shift control", run.scores.measure(shifted)))
    for model, result in models.items():
        for rule, sets in result["rules"].items():
            if model not in ("ablation", FIXED) and (model, rule) != ("erm", "mixture"):
                rows.append(row(_row_name(model, rule), sets))
                if rule != "uniform" and (control := result.get("controls", {}).get(rule)):
                    rows.append(row(CONTROL, control))
    header = [f"test, {run.datasets['iid'].sets['test'].rows:,} rows"]
    header += [f"{_set_name(run, name)}, {info.rows:,} rows" for name, info in run.ood_sets.items()]
    return _table(["", *header], rows)


def _about_the_fix(run: Run) -> str:
    if not run.fix:
        return ""
    records = [each.manifest.training["fix"] for each in run.task.final_runs()[FIXED]]
    remedies = _by_seed([f"`{record['remedy']}`" for record in records])
    statuses = "; ".join(
        f"“{cue['name']}”, {_by_seed([record['cues'][place]['status'] for record in records])}"
        for place, cue in enumerate(records[0]["cues"])
    )
    return f" The remedy was {remedies}. The check after the fix says: {statuses}."


def _hate_figures(run: Run, log_probs: LogProbs) -> dict[str, float]:
    label = run.datasets["iid"].labels.index("hateful")
    test, check = (
        run.rows(name).assign(score=log_probs[name][:, label] - log_probs[name][:, 1 - label])
        for name in ("test", "hatecheck")
    )
    named = np.isin(np.arange(len(test)), run.scores.sets["test"].cue_rows["groups"])
    return on_test(test.assign(named=named)) | on_hatecheck(check)


def _sweep(run: Run) -> str:
    chosen, cells = run.record("mos")["params"], {}
    for setting, symbol in {"experts": "K", "alpha": "α"}.items():
        for value, record in run.task.sweep_records()[setting].items():
            mark = "**" * (value == chosen[setting])
            losses = f"{record['dev']['main_loss']:.3f} + {record['dev']['aux_loss']:.3f}"
            if value or mark:  # the run at α = 0 is that of the chosen K
                cells[f"{mark}{symbol} = {value:g}{mark}"] = losses
    return _table(["sweep", *cells], [["dev loss", *cells.values()]])


def _row_name(model: str, rule: str) -> str:
    name = {"erm": "plain", "mos": "MoS", FIXED: "fixed"}.get(model, f"`{model}`")
    return name if rule == "mixture" and model != "mos" else f"{name}, `{rule}`"


def _set_name(run: Run, name: str) -> str:
    if name == "test":
        return name + " †" * (run.task.name == "hate")  # the one test set that was used in development
    return run.ood_sets[name].title + " †" * (name not in HELD_OUT)


def _by_seed(words: Sequence[str]) -> str:
    return f"{', '.join(words)}, by seed" if len(set(words)) > 1 else words[0] + " on every seed" * (len(words) > 1)


def _with_seeds(figure: Figure) -> str:
    return points(figure["mean"]) + f" ({_seeds(figure)})" * (len(figure["seeds"]) > 1)


def _seeds(figure: Figure) -> str:
    return ", ".join(map(points, figure["seeds"]))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---|" + "--:|" * (len(header) - 1), *lines[1:]])
