"""The papers' part of a task's report: every method and rule, the sweep, the router and the poster's patterns."""

import statistics
from collections.abc import Iterator
from typing import Any

from pessimix.evaluation.diagnostics import LEAST_USEFUL_CHANGE
from pessimix.report import figures
from pessimix.report.blocks import Block, Folded, Gallery, Patterns, Poster, Table, Text, with_interval, with_spread
from pessimix.report.pages import points
from pessimix.report.reliance import audits_of, audits_that_ship
from pessimix.report.results import RULE_MEANINGS, Contender, TaskResults
from pessimix.training.selection import DevScores, choose, decided_by_penalty

MOST_CLASSES = 5  # in the tables of recall
SYMBOLS = {"experts": "K", "alpha": "α"}
METRICS = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "macro_f1": "Macro-F1", "auc": "AUC"}


def the_methods(task: TaskResults) -> Iterator[Block]:
    yield Text("part", "The methods, as the papers compare them", anchor=f"{task.name}-methods")
    for section in (_methods, _rules, _ablation, _selection, _router, _patterns):
        yield from section(task)


def _title(task: TaskResults, contender: Contender) -> str:
    return contender.title + " (chosen)" * ((contender.model, contender.rule) == task.chosen.choice)


def _methods(task: TaskResults) -> Iterator[Block]:
    sets, train = task.scored_sets, task.iid.sets["train"]
    yield Text("heading", "Every model")
    rules = "; ".join(f"{rule} has it {meaning}" for rule, meaning in RULE_MEANINGS.items())
    yield Text(
        "caption",
        "ERM is the plain model. MoS, a mixture of softmaxes (Honda et al.), has several output layers, called "
        f"experts, and a router that weighs them for each text. A rule says how a model answers: {rules}. A seed is "
        "one of several trainings that differ only by chance.",
    )
    yield Table(
        ["Accuracy", *sets.values(), "Training steps"],
        [
            [
                _title(task, contender),
                *(with_spread(contender.sets[name]["accuracy"]) for name in sets),
                f"{statistics.mean(run['steps'] for run in task.runs[contender.model]):,.0f}",
            ]
            for contender in task.contenders()
        ],
    )
    seeds = task.evaluation["seeds"]
    spread = "One seed, so no spread"
    if seeds[1:]:
        spread = (
            f"In this part, figures are the mean ± standard deviation over {len(seeds)} seeds. Seed {seeds[0]} ships"
        )
    if (
        task.chosen.own["test"]["accuracy"]
        != task.evaluation["models"][task.chosen.model]["rules"][task.chosen.rule]["test"]["accuracy"]
    ):
        spread += ". The threshold of export.threshold is not applied in this part"
    yield Text(
        "caption",
        f"{spread}. {task.mos_params['encoder']['name']} on {train.rows:,} training rows. {' '.join(train.notes)} "
        "Steps count every phase, a reused ERM model's too, but not the sweep.",
    )
    if seeds[1:]:
        rows = [
            [_title(task, each), *(" / ".join(map(points, each.sets[name]["accuracy"]["seeds"])) for name in sets)]
            for each in task.contenders()
        ]
        yield Folded("Each seed", [Table([f"Accuracy, seeds {', '.join(map(str, seeds))}", *sets.values()], rows)])


def _rules(task: TaskResults) -> Iterator[Block]:
    yield Text("heading", "Gains, and what they cost")
    if task.ood.sets:
        yield Gallery([figures.trade_off(task, name) for name in task.ood.sets])
    yield Text(
        "caption",
        "The shift control only answers some class more or less often, until it does so as often as a rule does or has "
        "given up as much dev accuracy. On each set it takes the best of these shifts, so it is a yardstick and not a "
        "method: a rule that is not above it has gained nothing that a threshold could not. Balanced accuracy counts "
        "each class equally, and AUC measures the ranking at any threshold.",
    )
    for name, title in {"dev": "Dev", **task.scored_sets}.items():
        yield Folded(f"{title}: every metric", list(_one_set(task, name)))


def _one_set(task: TaskResults, name: str) -> Iterator[Block]:
    results = {_title(task, contender): contender.sets[name] for contender in task.with_controls()}
    first = next(iter(results.values()))
    yield Table(
        ["Model", *METRICS.values()],
        [[title, *(with_spread(found[it]) for it in METRICS)] for title, found in results.items()],
    )
    recall = task.chosen.own[name]["recall"]
    worst = sorted(recall, key=lambda label: recall[label]["mean"])[:MOST_CLASSES]
    classes = [label for label in recall if label in worst]
    yield Table(
        ["Recall", *classes],
        [[title, *(with_spread(found["recall"][it]) for it in classes)] for title, found in results.items()],
    )
    if len(classes) < len(recall):
        where = f"results/{task.name}/evaluation.json"
        yield Text("caption", f"These are the chosen model's worst classes. {where} has all {len(recall)}.")
    if name != "dev":
        yield Table(
            ["Gain over ERM (95% interval)", "Accuracy", "Balanced accuracy"],
            [
                [title, *map(with_interval, task.evaluation["models"][model]["gain_over_erm"][rule][name].values())]
                for model, rule, title, _ in task.contenders()
                if (model, rule) != ("erm", "mixture")
            ],
        )
    # A control's figures, and those of the fixed model under other rules, would only widen these tables.
    shown = [it for it in task.contenders() if it.model != "fixed" or it.rule == task.against_plain["fixed"].rule]
    for column, values in first["groups"].items():
        rows = [
            [f"{value}, {label}", *(with_spread(each.sets[name]["groups"][column][value][label]) for each in shown)]
            for value, labels in values.items()
            for label in labels
            if label in classes
        ]
        yield Table([f"Recall by {column}", *(_title(task, each) for each in shown)], rows)


def _ablation(task: TaskResults) -> Iterator[Block]:
    sets, alpha = task.scored_sets, task.mos_params["alpha"]
    settings = {"mos": f"α = {alpha:g}", "ablation": "α = 0"} if alpha else {"mos": "α = 0"}
    yield Text("heading", "With and without the penalty")
    yield Text("caption", "MoS is trained with a penalty for sending all rows to the same experts. α is its weight.")
    yield Table(
        ["Accuracy", *sets.values()],
        [
            [f"{title}, {rule}", *(with_spread(found[name]["accuracy"]) for name in sets)]
            for model, title in settings.items()
            for rule, found in task.evaluation["models"][model]["rules"].items()
        ],
    )
    if not alpha:
        yield Text("caption", "α = 0 won the sweep, so MoS is its own ablation.")


def _selection(task: TaskResults) -> Iterator[Block]:
    yield Text("heading", "The sweep of K, the number of experts, and α")
    yield Text("caption", "L_main is the usual loss on the labels, and L_aux is the penalty.")
    rows, warnings = [], []
    for setting, records in task.sweeps.items():
        scores = {value: DevScores(**record["dev"]) for value, record in records.items()}
        for value, dev in scores.items():
            losses = (f"{loss:.4f}" for loss in (dev.main_loss, dev.aux_loss, dev.total_loss))
            title = f"{SYMBOLS[setting]} = {value:g}" + (" (best)" if value == choose(scores) else "")
            rows.append([title, *losses, points(dev.accuracy), str(records[value]["epoch"])])
        if decided_by_penalty(scores):
            flat = " An even router's L_aux falls as K grows, which favours the largest K." * (setting == "experts")
            warnings.append(f"L_aux alone decided {SYMBOLS[setting]}: another value has a lower L_main.{flat}")
    yield Table(["On dev", "L_main", "L_aux", "Sum", "Accuracy", "Best epoch"], rows)
    yield Text(
        "caption", "The lowest sum wins: first K at α = 0, then α at that K. The sweep trains only the first seed."
    )
    yield from (Text("warning", warning) for warning in warnings)


def _router(task: TaskResults) -> Iterator[Block]:
    def number(value: dict[str, Any]) -> str:
        return f"{value['mean']:.1f}"

    measures = {
        "sharpness": ("Largest router weight (%)", with_spread),
        "experts_in_use": (f"Experts in use, of {task.mos_params['experts']}", number),
        "disagreement": ("Rows where experts disagree (%)", with_spread),
        "changed_by_argmin": ("Answers that argmin changes (%)", with_spread),
        "label_sorting": ("Routing explained by the label (%)", with_spread),
    }
    both = [task.evaluation["models"][model]["diagnostics"] for model in ("mos", "ablation")]
    yield Text("heading", "Have the experts specialised?")
    yield Table(
        ["On dev", f"α = {task.mos_params['alpha']:g}", "α = 0"],
        [[title, *(show(found[name]) for found in both)] for name, (title, show) in measures.items()],
    )
    if (changed := both[0]["changed_by_argmin"]["mean"]) < LEAST_USEFUL_CHANGE:
        yield Text(
            "warning",
            f"The experts hardly differ: argmin changes {changed:.1%} of the dev answers, so mixture, uniform and "
            "argmin are one rule in all but name. Train for more epochs, or raise training.head_learning_rate.",
        )
    if both[0]["label_sorting"]["mean"] > 0.5:
        yield Text("warning", "The router mostly sorts rows by label, so experts stand for labels, not for features.")
    yield Gallery([figures.router_heat_map(task, place) for place in range(len(task.evaluation["seeds"]))])
    yield Text("caption", "The router's mean weights. A row unlike the first shows a set that is routed differently.")


def _patterns(task: TaskResults) -> Iterator[Block]:
    """The poster's part is about the model as it was trained. If only the fixed one ships, that is history."""
    name, is_history = (
        task.plain_name((task.audited_method, "mixture")),
        all(it.is_fixed for it in audits_that_ship(task)),
    )
    for each in (each for each in audits_of(task, is_fixed=False) if each.flagged):
        yield Text("heading", f"{'Before the fix: the' if is_history else 'The'} patterns of {name}{each.against}")
        if is_history:
            yield Text("caption", "This is not the model that ships, so nothing here is left to do.")
        yield Poster(each.found)
        if is_history:
            yield Folded("What it relied on before the fix", [Patterns(each.found, None, each.anchor)])
