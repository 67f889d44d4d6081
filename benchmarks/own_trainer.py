"""`repair`, then the Hugging Face Trainer of docs/how-to/use-your-own-trainer.md or a scikit-learn pipeline.

python benchmarks/own_trainer.py DATA [--tables sentiment abuse] [--ways plain auto offset] [--seeds 3] [--pipeline]

It prints the balanced accuracy on even rows, and on rows like the training ones. `plain` has a strength of 0.
"""

import argparse
import re
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
from source_tables import COLUMN, source_tables

import pessimix
from pessimix.startup import configure_process

HOW_TO = Path(__file__).parents[1] / "docs/how-to/use-your-own-trainer.md"


def options(way: str) -> dict:
    return {"text": "text", "label": "label", "cues": COLUMN} | ({"strength": 0} if way == "plain" else {"remedy": way})


def with_trainer(tables: dict[str, pd.DataFrame], way: str, seed: int) -> object:
    example = re.search(r"(?s)```python\n(.+?)```", HOW_TO.read_text("utf-8"))[1]
    example = example.replace("body", "text").replace("queue", "label")
    example, made = example.replace("set_seed(seed)", f"set_seed(seed := {seed})"), {}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        pessimix.repair(tables["train"], seed=seed, **options(way)).to_parquet("repaired.parquet")
        exec(example, made)
    return made["model"].eval(), made["tokenizer"]


def with_pipeline(tables: dict[str, pd.DataFrame], way: str, seed: int) -> object:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    rows = tables["clean" if way == "clean" else "train"]
    plain = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(rows["text"], rows["label"])
    return plain if way in ("plain", "clean") else pessimix.fix(plain, rows, dev=tables["dev"], **options(way))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", default=["sentiment", "abuse"])
    parser.add_argument("--ways", nargs="+", default=["plain", "auto"], help="also a remedy; for a pipeline, clean")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--pipeline", action="store_true", help="tf-idf and a logistic regression, through `fix`")
    arguments = parser.parse_args()
    configure_process()
    figures = []
    for name in arguments.tables:
        for seed in range(arguments.seeds):
            tables = source_tables(name, arguments.data, seed)
            for way in arguments.ways:
                model = (with_pipeline if arguments.pipeline else with_trainer)(tables, way, seed)
                for rows in ("even", "iid"):
                    scored = pessimix.evaluate(model, tables[rows], text="text", label="label").rules["mixture"]
                    figures.append((name, rows, way, seed, 100 * scored.balanced_accuracy))
                    print(*figures[-1], flush=True)
    table = pd.DataFrame(figures, columns=["table", "rows", "way", "seed", "points"])
    table = table.pivot_table("points", ["table", "rows", "way"], "seed")
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string())


if __name__ == "__main__":
    main()
