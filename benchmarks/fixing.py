"""Train a plain classifier on each seed, fix it with the defaults, and score both.

python benchmarks/fixing.py demo|planted|hate|mnli|qqp|fever DATA [--seeds 3] [--precision bf16]

Each figure is printed for every seed, then as a mean. `clean` is a model trained on data with no shortcut, and
`control` is the plain model's shift control.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from planted_tweets import SEARCHED_ROWS, planted_tables, train_erm
from sklearn.metrics import roc_auc_score

import pessimix
from pessimix.cues.named import named_cues
from pessimix.cues.texts import Texts
from pessimix.data import demo
from pessimix.evaluation.control import shift_control
from pessimix.startup import configure_process
from presets import gold_sets, load_preset, share_frozen_layers, train_as_preset

Figures = Iterator[tuple[str, str, object]]  # model, measure, value
EQUAL_RECALL = 0.7
# These take long to score, with three layers to run.
SAMPLED_ROWS = {"mnli": {"dev": 500, "test": 1000, "anli": 500}, "qqp": {"dev": 500, "test": 1000, "paws_wiki": 500}}


def accuracies(models: dict, tables: dict[str, pd.DataFrame]) -> Figures:
    for name, model in models.items():
        for title, table in tables.items():
            yield name, title, pessimix.evaluate(model, table).rules["mixture"].accuracy


def about(fixed: pessimix.Classifier) -> Figures:
    record = fixed.manifest.training["fix"]
    yield "fixed", "remedy", f"{record['remedy']} {json.dumps(record['tried'])}"
    yield (
        "fixed",
        "cues",
        ", ".join(f"{cue['name']}: {cue['status']}{' (fair?)' * cue['looks_fair']}" for cue in record["cues"]),
    )


def fix_demo(seed: int, data: Path, precision: str) -> Figures:
    params, card, tables = load_preset("demo")
    clean_train, clean_dev = (pd.DataFrame(demo.generate(len(tables[n]), 10 + len(n), False)) for n in ("train", "dev"))
    diagnosis = pd.DataFrame(demo.generate(1500, 4, False))
    plain = train_as_preset(params, card.text, tables["train"], tables["dev"], method="erm", seed=seed)
    found = pessimix.audit(plain, iid=tables["dev"], ood=diagnosis, examples=100)
    fixed = pessimix.fix(plain, tables["train"], dev=tables["dev"], cues=found.shortcuts)
    clean = train_as_preset(params, card.text, clean_train, clean_dev, method="erm", seed=seed)
    yield from about(fixed)
    yield from accuracies(
        {"plain": plain, "fixed": fixed, "clean": clean},
        {n: tables[n] for n in ("test", "shifted")},
    )


def fix_planted(seed: int, data: Path, precision: str) -> Figures:
    """The audit convicts on `ood`, and the fix is scored on `fresh`."""
    tables = planted_tables(data / "tweets/train.jsonl.gz", seed)
    plain = train_erm(tables["train"], seed)
    found = pessimix.audit(plain, iid=tables["iid"], ood=tables["ood"], examples=SEARCHED_ROWS)
    fixed = pessimix.fix(plain, tables["train"], cues=found.shortcuts)
    models = {"plain": plain, "fixed": fixed, "clean": train_erm(tables["clean"], seed)}
    yield from about(fixed)
    yield from accuracies(models, {name: tables[name] for name in ("iid", "fresh")})


def fix_hate(seed: int, data: Path, precision: str) -> Figures:
    params, card, tables = load_preset("hate-cpu", data)
    plain = train_as_preset(params, card.text, tables["train"], tables["dev"], method="erm", seed=seed)
    fixed = pessimix.fix(plain, tables["train"], dev=tables["dev"], cues=card.cues)
    test, check = tables["test"], tables["hatecheck"]
    texts = Texts([test["text"].tolist()])
    named = np.isin(np.arange(len(test)), named_cues(card.cues, card.text, texts)["groups"].rows(texts))
    hateful, check_hateful = (test["label"] == "hateful").to_numpy(), (check["label"] == "hateful").to_numpy()
    mentions = check["functionality"].isin(["ident_neutral_nh", "ident_pos_nh"]).to_numpy()
    yield from about(fixed)
    for name, model in {"plain": plain, "fixed": fixed}.items():
        scores, check_scores = (model.predict_proba(t)[:, model.labels.index("hateful")] for t in (test, check))
        flagged = scores >= np.quantile(scores[hateful], 1 - EQUAL_RECALL)
        yield name, "AUC", roc_auc_score(hateful, scores)
        yield name, "BPSN", roc_auc_score(hateful[named != hateful], scores[named != hateful])
        yield name, "BNSP", roc_auc_score(hateful[named == hateful], scores[named == hateful])
        yield name, "false positives with", flagged[named & ~hateful].mean()
        yield name, "false positives without", flagged[~named & ~hateful].mean()
        yield (
            name,
            "HateCheck",
            roc_auc_score(check_hateful[mentions | check_hateful], check_scores[mentions | check_hateful]),
        )
        for group, recall in pd.Series(check_scores > 0.5)[check_hateful].groupby(check["target"]).mean().items():
            yield name, f"recall, {group}", recall


def fix_pairs(task: str, seed: int, data: Path, precision: str) -> Figures:
    params, card, tables = load_preset(f"{task}-cpu", data)
    tables |= {name: tables[name].sample(rows, random_state=0) for name, rows in SAMPLED_ROWS.get(task, {}).items()}
    train, dev = tables.pop("train"), tables["dev"]
    plain = train_as_preset(params, card.text, train, dev, method="erm", seed=seed, precision=precision)
    fixed = pessimix.fix(plain, train, dev=dev, cues=card.cues, precision=precision)
    sets = gold_sets(card, plain.labels, tables)
    scores = {
        name: {title: np.log(model.predict_proba(table)) for title, table in tables.items()}
        for name, model in (("plain", plain), ("fixed", fixed))
    }
    favoured = plain.labels.index(card.favoured_label)
    (scores["control"],) = shift_control([scores["plain"]], [scores["fixed"]], sets, favoured)
    yield from about(fixed)
    for name, by_set in scores.items():
        yield name, "test accuracy", sets["test"].right(by_set["test"]).mean()
        for title in card.ood:
            found = sets[title].measure(by_set[title])
            yield name, f"{title} balanced", found["balanced_accuracy"]
            if name != "control":
                yield name, f"{title} AUC", found["auc"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["demo", "planted", "hate", "mnli", "qqp", "fever"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--precision", default="auto", help="for the pair tasks")
    arguments = parser.parse_args()
    configure_process()
    run = {"demo": fix_demo, "planted": fix_planted, "hate": fix_hate}.get(arguments.task)
    if run is None:
        share_frozen_layers({})
    figures = []
    for seed in range(arguments.seeds):
        given = seed, arguments.data, arguments.precision
        for model, measure, value in run(*given) if run else fix_pairs(arguments.task, *given):
            if isinstance(value, str):
                print(f"seed {seed}, {measure}: {value}", flush=True)
            else:
                figures.append({"measure": measure, "model": model, "seed": seed, "points": 100 * value})
    table = pd.DataFrame(figures).pivot_table("points", ["measure", "model"], "seed", sort=False)
    print(table.assign(mean=table.mean(axis=1)).sort_index(level="measure", sort_remaining=False).round(1).to_string())


if __name__ == "__main__":
    main()
