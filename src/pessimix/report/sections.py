"""The body of a task's report."""

import statistics
from collections.abc import Iterator
from typing import Any

from pessimix.evaluation.diagnostics import LEAST_USEFUL_CHANGE
from pessimix.report import figures
from pessimix.report.against_plain import before_and_after
from pessimix.report.blocks import Block, Folded, Gallery, Patterns, Table, Text, with_interval, with_spread
from pessimix.report.fix_commands import CardFix
from pessimix.report.pages import points
from pessimix.report.results import RULE_MEANINGS, TaskResults
from pessimix.report.scanned import about_the_scan
from pessimix.shortcuts.headline import headline
from pessimix.training.selection import DevScores, choose, decided_by_penalty

SYMBOLS = {"experts": "K", "alpha": "α"}
METRICS = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced", "macro_f1": "Macro-F1", "auc": "AUC"}


def sections(task: TaskResults) -> Iterator[Block]:
    if task.description:
        yield Text("caption", task.description)
    for section in (about_the_scan, _shortcuts, _slices, _methods, _rules, _ablation, _selection, _router, _data):
        yield from section(task)


def _slices(task: TaskResults) -> Iterator[Block]:
    if compared := {found.choice: found for found in task.against_plain.values() if found.comparison}:
        yield Text("heading", "Every slice, against the plain model")
    for choice, found in compared.items():
        title = task.plain_name(choice)
        yield Folded(title[0].upper() + title[1:], list(before_and_after(task, found, in_brief=False)))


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
                contender.title,
                *(with_spread(contender.sets[name]["accuracy"]) for name in sets),
                f"{statistics.mean(run['steps'] for run in task.runs[contender.model]):,.0f}",
            ]
            for contender in task.contenders()
        ],
    )
    seeds = task.evaluation["seeds"]
    spread = f"Mean ± standard deviation over {len(seeds)} seeds" if len(seeds) > 1 else "One seed, so no spread"
    yield Text(
        "caption",
        f"{spread}. {task.chosen['encoder']['name']} on {train.rows:,} training rows. {' '.join(train.notes)} "
        "Steps count every phase, a reused ERM model's too, but not the sweep.",
    )
    yield Folded(
        "Each seed",
        [
            Table(
                [f"Accuracy, seeds {', '.join(map(str, seeds))}", *sets.values()],
                [
                    [
                        contender.title,
                        *(" / ".join(map(points, contender.sets[name]["accuracy"]["seeds"])) for name in sets),
                    ]
                    for contender in task.contenders()
                ],
            )
        ],
    )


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
    for name, title in {"dev": "Dev, which chose the models", **task.scored_sets}.items():
        yield Folded(f"{title}: every metric", list(_one_set(task, name)))


def _one_set(task: TaskResults, name: str) -> Iterator[Block]:
    results = {contender.title: contender.sets[name] for contender in task.with_controls()}
    first = next(iter(results.values()))
    yield Table(
        ["", *METRICS.values(), *(f"Recall of {label}" for label in first["recall"])],
        [
            [title, *(with_spread(found[metric]) for metric in METRICS), *map(with_spread, found["recall"].values())]
            for title, found in results.items()
        ],
    )
    if name != "dev":
        yield Table(
            ["Gain over ERM (95% interval)", "Accuracy", "Balanced"],
            [
                [title, *map(with_interval, task.evaluation["models"][model]["gain_over_erm"][rule][name].values())]
                for model, rule, title, _ in task.contenders()
                if (model, rule) != ("erm", "mixture")
            ],
        )
    for column, values in first["groups"].items():
        yield Table(
            [f"Accuracy by {column}", "Label", *results],
            [
                [value, label, *(with_spread(found["groups"][column][value][label]) for found in results.values())]
                for value, labels in values.items()
                for label in labels
            ],
            text_columns=2,
        )


def _ablation(task: TaskResults) -> Iterator[Block]:
    sets, alpha = task.scored_sets, task.chosen["alpha"]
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
        yield Text("caption", "The sweep chose α = 0, so the chosen model is its own ablation.")


def _selection(task: TaskResults) -> Iterator[Block]:
    yield Text("heading", "How the number of experts, K, and α were chosen")
    yield Text("caption", "L_main is the usual loss on the labels, and L_aux is the penalty.")
    rows, warnings = [], []
    for setting, records in task.sweeps.items():
        scores = {value: DevScores(**record["dev"]) for value, record in records.items()}
        for value, dev in scores.items():
            losses = (f"{loss:.4f}" for loss in (dev.main_loss, dev.aux_loss, dev.total_loss))
            title = f"{SYMBOLS[setting]} = {value:g}" + (" (chosen)" if value == choose(scores) else "")
            rows.append([title, *losses, points(dev.accuracy), str(records[value]["epoch"])])
        if decided_by_penalty(scores):
            flat = " An even router's L_aux falls as K grows, which favours the largest K." * (setting == "experts")
            warnings.append(f"L_aux alone decided {SYMBOLS[setting]}: another value has a lower L_main.{flat}")
    yield Table(["On dev", "L_main", "L_aux", "Sum", "Accuracy", "Epoch"], rows)
    yield Text("caption", "The lowest sum wins: first K at α = 0, then α at that K.")
    yield from (Text("warning", warning) for warning in warnings)


def _router(task: TaskResults) -> Iterator[Block]:
    def number(value: dict[str, Any]) -> str:
        return f"{value['mean']:.1f}"

    measures = {
        "sharpness": ("Largest router weight (%)", with_spread),
        "experts_in_use": (f"Experts in use, of {task.chosen['experts']}", number),
        "disagreement": ("Rows where experts disagree (%)", with_spread),
        "changed_by_argmin": ("Answers that argmin changes (%)", with_spread),
        "label_sorting": ("Routing explained by the label (%)", with_spread),
    }
    both = [task.evaluation["models"][model]["diagnostics"] for model in ("mos", "ablation")]
    yield Text("heading", "Have the experts specialised?")
    yield Table(
        ["On dev", "Chosen", "α = 0"],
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


def _shortcuts(task: TaskResults) -> Iterator[Block]:
    for number, (name, audit) in enumerate(task.audits.items(), start=1):
        against = f"Shortcuts, against {task.ood.sets[name].title}" if task.ood.sets else "What the model relies on"
        yield Text("heading", against)
        yield Patterns(audit, CardFix(task.name), f"{task.name}-audit-{number}")
        if task.fix:
            after = Patterns(task.fix.audits[name], CardFix(task.name), f"{task.name}-fixed-{number}")
            yield Folded("The same audit of the fixed model", [after])
    if task.diagnosis:
        yield Text("heading", f"The audit that chose the cues, against {task.diagnosis.info.title}")
        yield from (Text("paragraph", sentence) for sentence in headline(task.diagnosis.audit, limit=0))
        rows = [[found.description, found.label, found.meaning] for found in task.diagnosis.audit.shortcuts]
        if rows:
            yield Table(["Shortcut", "Label", "Evidence"], rows, text_columns=3)


def _data(task: TaskResults) -> Iterator[Block]:
    sets, checks = [*task.iid.sets.values(), *task.ood.sets.values()], task.iid.checks + task.ood.checks
    if task.diagnosis:
        sets, checks = [*sets, task.diagnosis.info], checks + task.diagnosis.checks
    yield Text("heading", "Data and settings")
    yield Table(
        ["Set", "Source", "Notes", "SHA-256", "Rows"],
        [[info.title, info.source, " ".join(info.notes), info.sha256[:12], f"{info.rows:,}"] for info in sets],
        text_columns=4,
    )
    yield Text("caption", " ".join(dict.fromkeys(info.credit for info in sets if info.credit)))
    yield from (
        Text("warning", f"{check.set}, {check.rule}: {check.detail}") for check in checks if check.status != "passed"
    )
    passed = sum(check.status == "passed" for check in checks)
    rows = [[check.set, check.rule, check.status] for check in checks]
    yield Folded(f"Data checks: {passed} of {len(checks)} passed", [Table(["Set", "Rule", "Result"], rows, 3)])
    settings = [
        [f"{section}.{key}", str(value)]
        for section in ("encoder", "training", "penalty")
        for key, value in task.chosen[section].items()
    ]
    settings += [
        [f"{name} rows truncated", f"{data['truncated']:,}"] for name, data in task.runs["mos"][0]["data"].items()
    ]
    yield Folded("Encoder and training", [Table(["Setting", "Value"], settings, 2)])
