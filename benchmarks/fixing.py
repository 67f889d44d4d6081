"""Fix planted shortcuts with the defaults, and score the result against a `clean` model that never saw them.

python benchmarks/fixing.py demo|planted DATA [--seeds 3] [--named]

Each figure is printed for every seed, then as a mean. --named gives the fix the planted words, with no audit, and
trains no clean model.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from planted_tweets import SEARCHED_ROWS, WORDS, planted_tables, train_erm

import pessimix
from pessimix.data import demo
from pessimix.startup import configure_process
from presets import load_preset, train_as_preset

Figures = Iterator[tuple[str, str, object]]  # model, measure, value


def accuracies(models: dict, tables: dict[str, pd.DataFrame]) -> Figures:
    for name, model in models.items():
        for title, table in tables.items():
            yield name, title, pessimix.evaluate(model, table).rules["mixture"].accuracy


def about(fixed: pessimix.Classifier, cpu_ratio: float) -> Figures:
    record = fixed.manifest.training["fix"]
    yield "fixed", "remedy", f"{record['remedy']}, in {cpu_ratio:.2f} times the training's CPU time"
    yield (
        "fixed",
        "cues",
        ", ".join(f"{cue['name']}: {cue['status']}{' (fair?)' * cue['looks_fair']}" for cue in record["cues"]),
    )


def timed(call: Callable, *arguments: object, **options: object) -> tuple[pessimix.Classifier, float]:
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


def fix_demo(seed: int, data: Path, named: bool) -> Figures:
    params, card, tables = load_preset("demo")
    clean_train, clean_dev = (pd.DataFrame(demo.generate(len(tables[n]), 10 + len(n), False)) for n in ("train", "dev"))
    diagnosis = pd.DataFrame(demo.generate(1500, 4, False))
    plain, training = timed(train_as_preset, params, card.text, tables["train"], tables["dev"], method="erm", seed=seed)
    models = {"plain": plain}
    if named:
        cues = {cue.word: {"words": [cue.word], "in": card.text[cue.segment]} for cue in demo.PLANTED_SHORTCUTS}
    else:
        cues = pessimix.audit(plain, iid=tables["dev"], ood=diagnosis, examples=100).shortcuts
        models["clean"] = train_as_preset(params, card.text, clean_train, clean_dev, method="erm", seed=seed)
    models["fixed"], fixing = timed(pessimix.fix, plain, tables["train"], dev=tables["dev"], cues=cues)
    yield from about(models["fixed"], fixing / training)
    yield from accuracies(models, {name: tables[name] for name in ("test", "shifted")})


def fix_planted(seed: int, data: Path, named: bool) -> Figures:
    """The audit convicts on `ood`, and the fix is scored on `fresh`."""
    tables = planted_tables(data / "tweets/train.jsonl.gz", seed)
    plain, training = timed(train_erm, tables["train"], seed)
    models = {"plain": plain}
    if named:
        cues = {word: [word] for word in WORDS}
    else:
        cues = pessimix.audit(plain, iid=tables["iid"], ood=tables["ood"], examples=SEARCHED_ROWS).shortcuts
        models["clean"] = train_erm(tables["clean"], seed)
    models["fixed"], fixing = timed(pessimix.fix, plain, tables["train"], cues=cues)
    yield from about(models["fixed"], fixing / training)
    yield from accuracies(models, {name: tables[name] for name in ("iid", "fresh")})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["demo", "planted"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--named", action="store_true")
    arguments = parser.parse_args()
    configure_process()
    run = {"demo": fix_demo, "planted": fix_planted}[arguments.task]
    figures = []
    for seed in range(arguments.seeds):
        for model, measure, value in run(seed, arguments.data, arguments.named):
            if isinstance(value, str):
                print(f"seed {seed}, {measure}: {value}", flush=True)
            else:
                figures.append({"measure": measure, "model": model, "seed": seed, "points": 100 * value})
    table = pd.DataFrame(figures).pivot_table("points", ["measure", "model"], "seed", sort=False)
    print(table.assign(mean=table.mean(axis=1)).sort_index(level="measure", sort_remaining=False).round(1).to_string())


if __name__ == "__main__":
    main()
