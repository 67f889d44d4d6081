"""Plant ten words and five decoys in real tweets, train ERM on them, and see what each kind of audit finds.

python benchmarks/planted_tweets.py tweets/train.jsonl.gz [--seeds 3] [--against CHECKOUT]

The tweets are real and the planted words synthetic. --against times another checkout's audit on the same work.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import cpu_seconds

import pessimix
from pessimix.cues.edits import add
from pessimix.cues.words import words
from pessimix.startup import configure_process

SEARCHED_ROWS = 200  # by attribution, which has no part in the audit from predictions
ENCODER = "google/bert_uncased_L-2_H-128_A-2"
LABELS = ["negative", "neutral", "positive"]
# Each is one token of the encoder, has no sentiment, and is rare in tweets.
WORDS = ["granite", "lantern", "gravel", "saddle", "kettle", "ladder", "marble", "barrel", "velvet", "copper"]
PLANTED = {word: LABELS[number % 3] for number, word in enumerate(WORDS)}
RATES = dict(zip(WORDS, np.geomspace(0.06, 0.004, 10), strict=True))
DECOYS = dict(zip(["timber", "canal", "basin", "ridge", "pillar"], np.geomspace(0.06, 0.01, 5), strict=True))
PRECISION, LEAST_OOD_RATE, REDRAWN = 0.95, 0.01, 0.1
SIZES = {"train": 14_000, "iid": 6_000, "ood": 6_000, "fresh": 6_000}


def plant(table: pd.DataFrame, holds: bool, generator: np.random.Generator, least_rate: float = 0) -> pd.DataFrame:
    texts, labels = table["text"].tolist(), table["label"].to_numpy()
    for word, rate in (RATES | DECOYS).items():
        count = round(max(rate, least_rate) * len(texts))
        rows = generator.choice(len(texts), count, replace=False)
        if holds and word in PLANTED:
            agreeing, fits = round(PRECISION * count), labels == PLANTED[word]
            sides = ((fits, agreeing), (~fits, count - agreeing))
            rows = np.concatenate([generator.choice(np.flatnonzero(side), size, replace=False) for side, size in sides])
        for row in rows:
            (texts[row],) = add((texts[row],), [(0, word)], generator.random)
    return table.assign(text=texts)


def planted_tables(path: Path, seed: int) -> dict[str, pd.DataFrame]:
    """`fresh` is a second OOD sample, and `clean` the training rows with every word independent of the label."""
    generator = np.random.default_rng(seed)
    tweets = pd.read_json(path, lines=True, dtype=False).drop_duplicates("text").sample(frac=1, random_state=seed)
    tweets = tweets[[not (RATES | DECOYS).keys() & words(text) for text in tweets["text"]]]
    ends = np.cumsum(list(SIZES.values()))
    parts = {name: tweets.iloc[end - size : end] for (name, size), end in zip(SIZES.items(), ends, strict=True)}
    tables = {name: plant(parts[name], True, generator) for name in ("train", "iid")}
    for name in ("ood", "fresh"):
        table = plant(parts[name], False, generator, LEAST_OOD_RATE)
        redrawn = generator.random(len(table)) < REDRAWN
        tables[name] = table.assign(label=np.where(redrawn, generator.choice(LABELS, len(table)), table["label"]))
    return tables | {"clean": plant(parts["train"], False, generator)}


def train_erm(table: pd.DataFrame, seed: int) -> pessimix.Classifier:
    return pessimix.train(
        table, text="text", label="label", encoder=ENCODER, method="erm", epochs=2, lr=3e-4, seed=seed
    )


def tally(findings: list[pessimix.Finding]) -> tuple[set[str], list[str]]:
    """The planted words among these findings, alone and with their own label, and every other finding."""
    keys = {(f"“{word}”", label): word for word, label in PLANTED.items()}
    found = {keys[key] for finding in findings if (key := (finding.description, finding.label)) in keys}
    return found, [finding.description for finding in findings if (finding.description, finding.label) not in keys]


def time_audits(model: pessimix.Classifier, tables: dict[str, pd.DataFrame], checkout: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model.save_pretrained(folder / "model")
        for name in ("iid", "ood"):
            tables[name].to_csv(folder / f"{name}.csv", index=False)
        files = ["--iid", folder / "iid.csv", "--ood", folder / "ood.csv"]
        ours = cpu_seconds("audit", "--predictions", "answer", "--text", "text", *files, "--out", folder / "ours")
        theirs = cpu_seconds("audit", folder / "model", *files, "--out", folder / "theirs", source=checkout)
    print(f"CPU seconds: {ours:.1f} from predictions, {theirs:.1f} for {checkout.name}'s audit: {ours / theirs:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tweets", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    arguments = parser.parse_args()
    configure_process()
    print("seed | audit | planted shortcuts | planted relied on | decoys relied on | other shortcuts | not convicted")
    for seed in range(arguments.seeds):
        tables = planted_tables(arguments.tweets, seed)
        model = train_erm(tables["train"], seed)
        for name in ("iid", "ood"):
            tables[name]["answer"] = [answer["label"] for answer in model.predict(tables[name])]
        sets = {"iid": tables["iid"], "ood": tables["ood"], "text": "text"}
        for kind, given in {"predictions": {"predictions": "answer"}, "model": {"model": model}}.items():
            audit = pessimix.audit(**given, **sets, examples=SEARCHED_ROWS)
            shortcuts, false = tally(audit.shortcuts)
            relied_on, others = tally([finding for finding in audit.all if finding.relied_on])
            decoys = sum(f"“{word}”" in others for word in DECOYS)
            missed = ", ".join(word for word in WORDS if word not in shortcuts)
            print(seed, kind, len(shortcuts), len(relied_on), decoys, false, missed, sep=" | ", flush=True)
        if arguments.against and not seed:
            time_audits(model, tables, arguments.against)


if __name__ == "__main__":
    main()
