"""What `pessimix.scan` finds in real rows, with and without a shortcut drawn or planted in them.

python benchmarks/scan.py DATA [--works WORK ...] [--seeds 3] [--trials 40] [--models DIR]

DATA is the folder of sets that source_tables.py reads. The works are the functions that WORKS lists.
"""

import argparse
import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import cpu_seconds
from planted_tweets import PLANTED, planted_tables
from source_tables import balanced_accuracy, source_tables, train_on

import pessimix
from pessimix.cues.texts import Texts
from pessimix.startup import configure_process

TABLES = "sentiment", "abuse", "empty_cells"
IS_THE_SOURCE = 0.7  # the share of even rows that a suspect must sort as their source does
HEADER = "Posted via relay gateway node seven from the archive desk"
SHUFFLED_ROWS = 2_000


def read(data, name):
    return pd.read_json(data / f"{name}.jsonl.gz", lines=True, dtype=False)


def scanned(table, seed=0, text="text", **options):
    return pessimix.scan(table, text=text, label="label", seed=seed, **options)


def names(suspects, most=10):
    return "; ".join(f"{each.name} ({each.alone:.0%})" for each in suspects[:most])


def found_source(tables, seed):
    """The place, from 1, of the first suspect that is the source; that suspect; and how well it sorts even rows."""
    even = tables["even"]
    source = pd.factorize(even["source"])[0]
    for place, suspect in enumerate(scanned(tables["train"], seed, ignore="source").suspects, 1):
        agreement = np.mean(suspect.cue.values(Texts([even["text"].tolist()])) == source)
        if (agreement := max(agreement, 1 - agreement)) >= IS_THE_SOURCE:
            return place, suspect, agreement
    return None, None, 0.0


def sources(data, seeds, **_):
    for name in TABLES:
        for seed in seeds:
            tables = source_tables(name, data, seed)
            first = names(scanned(tables["train"], seed).suspects, 1)
            place, suspect, agreement = found_source(tables, seed)
            print(name, seed, f"first: {first}", f"dropped: place {place}, {agreement:.0%} of even rows, {suspect}")


def nothing(data, seeds, trials, **_):
    """Each trial has a column, and links and words that a source gives rise to."""
    pools = [source_tables(name, data, 0)["train"] for name in TABLES]
    alarms = 0
    for trial in range(trials):
        table = pools[trial % len(pools)].sample(SHUFFLED_ROWS, random_state=trial)
        alarms += bool(scanned(table.assign(label=np.random.default_rng(trial).permutation(table["label"]))).suspects)
    print(f"shuffled labels: a suspect in {alarms} of {trials} trials")
    for name in TABLES:
        for seed in seeds:
            found = scanned(source_tables(name, data, seed)["clean"], seed).suspects
            print(name, seed, "even | column is a suspect:", "column" in [each.kind for each in found], names(found))


def hc3(data, seeds, **_):
    for seed in seeds:
        print("HC3", seed, names(scanned(read(data, "hc3/long"), seed).suspects))
    print("HC3 without its column", names(scanned(read(data, "hc3/long"), ignore="source").suspects))


def planted(data, seeds, **_):
    for seed in seeds:
        found = scanned(planted_tables(data / "tweets/train.jsonl.gz", seed)["train"], seed).suspects[:10]
        count = len(PLANTED.keys() & {word for each in found if each.kind == "words" for word in each.words})
        print("planted", seed, f"{count} of 10 |", names(found))


def header(data, seeds, **_):
    for seed in seeds:
        table = read(data, "tweets/train").sample(4_000, random_state=seed)
        table.loc[table["label"] == "negative", "text"] = HEADER + ": " + table["text"]
        found = scanned(table, seed).suspects
        whole = set(HEADER.lower().split()) <= {word.rstrip(":") for word in found[0].words}
        print("header", seed, f"first and whole: {whole} |", names(found))


def pairs(data, seeds, **_):
    for name, text in (("mnli", ["premise", "hypothesis"]), ("fever", ["evidence", "claim"])):
        print(name, names(scanned(read(data, f"{name}/train"), text=text).suspects))


def speed(data, **_):
    """The whole command, in a process of its own."""
    parts = (
        read(data, "tweets/train"),
        read(data, "goemotions/train").assign(label="neutral"),
        read(data, "tweets/test"),
    )
    table = pd.concat([part[["text", "label"]].assign(source=number) for number, part in enumerate(parts)])
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, 100_000):
            table.sample(rows, random_state=0).to_csv(file := Path(folder, "rows.csv"), index=False)
            seconds = cpu_seconds("scan", file, "--text", "text", "--label", "label", "--out", Path(folder, str(rows)))
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
            print(f"{rows:,} rows: {seconds:.1f} CPU seconds, {peak:.2f} GB")


def fixed(data, seeds, models, **_):
    for name in TABLES:
        for seed in seeds:
            tables = source_tables(name, data, seed)
            plain, clean = (
                pessimix.load(saved)
                if models and (saved := models / f"{name}-{seed}{suffix}").exists()
                else train_on(tables[train], tables[dev], seed)
                for train, dev, suffix in (("train", "dev", ""), ("clean", "clean_dev", "-clean"))
            )
            train, dev = (tables[part].drop(columns="source") for part in ("train", "dev"))
            mended = pessimix.fix(plain, train, dev=dev, cues=[found_source(tables, seed)[1]])
            low, score, high = (balanced_accuracy(model, tables["even"]) for model in (plain, mended, clean))
            way = (score - low) / (high - low)
            print(name, seed, f"plain {low:.1f}, fixed {score:.1f}, clean {high:.1f}: {way:.0%} of the way", flush=True)


WORKS = {work.__name__: work for work in (sources, nothing, hc3, planted, header, pairs, speed, fixed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--models", type=Path, metavar="DIR", help="the plain and clean models that sources.py kept")
    arguments = parser.parse_args()
    configure_process()
    for name in arguments.works:
        WORKS[name](arguments.data, seeds=range(arguments.seeds), trials=arguments.trials, models=arguments.models)


if __name__ == "__main__":
    main()
