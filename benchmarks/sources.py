"""Fix a source that gives the label away, and score the result against a `clean` model that never saw the link.

python benchmarks/sources.py DATA [--tables sentiment abuse empty_cells cebab] [--seeds 0 1 2] [--models DIR]

Scores are balanced accuracies. --models keeps the models, and reuses the plain and clean ones there.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from likeness import WRITTEN
from source_tables import COLUMN, DESIGNS, balanced_accuracy, source_tables, train_on

import pessimix
from pessimix.startup import configure_process

LIKE = {"service": WRITTEN["2 sentences, 1 unlike"]}


def measure(name: str, data: Path, seed: int, folder: Path) -> Iterator[dict]:
    tables, models, seconds = source_tables(name, data, seed), {}, {}
    for model, train, dev, suffix in (("plain", "train", "dev", ""), ("clean", "clean", "clean_dev", "-clean")):
        if not (saved := folder / f"{name}-{seed}{suffix}").exists():
            start = time.process_time()
            trained = train_on(tables[train], tables[dev], seed)
            seconds[model] = time.process_time() - start
            trained.save_pretrained(saved)
        models[model] = pessimix.load(saved)
    for model, cues in ({"column": COLUMN} | ({"like": LIKE} if name == "cebab" else {})).items():
        start = time.process_time()
        models[model] = fixed = pessimix.fix(models["plain"], tables["train"], dev=tables["dev"], cues=cues)
        seconds[model] = time.process_time() - start
        regressions = pessimix.compare(models["plain"], fixed, tables["even"]).regressions
        status = fixed.manifest.fixed_cues[0]["status"]
        print(f"{name}, seed {seed}, {model}: {status}, with {len(regressions)} regressions on even rows", flush=True)
        fixed.save_pretrained(folder / f"{name}-{seed}-{model}")
    for model, classifier in models.items():
        scores = {rows: balanced_accuracy(classifier, tables[rows]) for rows in ("even", "iid")}
        yield {"table": name, "seed": seed, "model": model, **scores, "CPU seconds": seconds.get(model)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--models", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    configure_process()
    for name in arguments.tables:
        with TemporaryDirectory() as scratch:
            folder = arguments.models or Path(scratch)
            found = pd.DataFrame(row for seed in arguments.seeds for row in measure(name, arguments.data, seed, folder))
        table = found.pivot_table(["even", "iid", "CPU seconds"], "model", "seed", sort=False)
        means = found.groupby("model", sort=False)[["even", "iid"]].mean()
        gains = means["even"] - means["even"]["plain"]
        means["% of the way"] = 100 * gains / gains["clean"]
        print(name, table.round(1).to_string(), means.round(1).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
