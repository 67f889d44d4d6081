"""Fix planted shortcuts with the defaults, and score the result against a `clean` model that never saw them.

python benchmarks/fixing.py demo|planted DATA [--seeds 3]

Each figure is printed for every seed, then as a mean.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from planted_tweets import SEARCHED_ROWS, planted_tables, train_erm

import pessimix
from pessimix.data import demo
from pessimix.startup import configure_process
from presets import load_preset, train_as_preset

Figures = Iterator[tuple[str, str, object]]  # model, measure, value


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


def fix_demo(seed: int, data: Path) -> Figures:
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


def fix_planted(seed: int, data: Path) -> Figures:
    """The audit convicts on `ood`, and the fix is scored on `fresh`."""
    tables = planted_tables(data / "tweets/train.jsonl.gz", seed)
    plain = train_erm(tables["train"], seed)
    found = pessimix.audit(plain, iid=tables["iid"], ood=tables["ood"], examples=SEARCHED_ROWS)
    fixed = pessimix.fix(plain, tables["train"], cues=found.shortcuts)
    models = {"plain": plain, "fixed": fixed, "clean": train_erm(tables["clean"], seed)}
    yield from about(fixed)
    yield from accuracies(models, {name: tables[name] for name in ("iid", "fresh")})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["demo", "planted"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    configure_process()
    run = {"demo": fix_demo, "planted": fix_planted}[arguments.task]
    figures = []
    for seed in range(arguments.seeds):
        for model, measure, value in run(seed, arguments.data):
            if isinstance(value, str):
                print(f"seed {seed}, {measure}: {value}", flush=True)
            else:
                figures.append({"measure": measure, "model": model, "seed": seed, "points": 100 * value})
    table = pd.DataFrame(figures).pivot_table("points", ["measure", "model"], "seed", sort=False)
    print(table.assign(mean=table.mean(axis=1)).sort_index(level="measure", sort_remaining=False).round(1).to_string())


if __name__ == "__main__":
    main()
