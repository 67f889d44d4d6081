"""Tables of real rows, drawn so that a column gives the label away. Other benchmarks import them.

tables = source_tables("sentiment", DATA, seed)

| table | what it holds |
|---|---|
| train, dev, iid | rows in which the column `source` goes with `label` |
| even | as many rows for each source and label. It may share rows with iid, and shares none with the others |
| clean, clean_dev | as many rows as train and dev, with no such link |

In cebab, the label is the food's rating, and `source` is the service's.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import pessimix

ENCODER = "google/bert_uncased_L-2_H-128_A-2"
TRAINING = {"encoder": ENCODER, "epochs": 3, "lr": 3e-4, "max_length": 64}
COLUMN = {"source": {"column": "source"}}
DEV_SHARE, IID_SHARE = 0.1, 0.25  # of the training rows


class Design(NamedTuple):
    read: Callable[[Path], pd.DataFrame]
    train: dict[str, dict[str, int]]  # rows, by source and label
    even: int  # test rows, for each source and label


def _read(data: Path, *names: str) -> pd.DataFrame:
    return pd.concat([pd.read_json(data / f"{name}.jsonl.gz", lines=True, dtype=False) for name in names])


def _sentiment(data: Path) -> pd.DataFrame:
    tweets, reviews = _read(data, "tweets/train"), _read(data, "dynasent/dev_and_test")
    return pd.concat([tweets.assign(source="tweets"), reviews.assign(source="dynasent")])


def _abuse(data: Path) -> pd.DataFrame:
    edos, forum = (_read(data, f"{name}/train", f"{name}/dev", f"{name}/test") for name in ("edos", "stormfront"))
    # Stormfront was tokenised, which would give it away by its spacing alone.
    forum["text"] = [re.sub(r" ([.,;:!?)]|n't|'\w)", r"\1", text) for text in forum["text"]]
    rows = pd.concat([edos.assign(source="edos"), forum.assign(source="stormfront")])
    return rows.assign(label=rows["label"].isin(["sexist", "hateful"]).map({True: "abusive", False: "fine"}))


def _cebab(data: Path) -> pd.DataFrame:
    """Many rows are edits of one review, so its own split is kept, and dev takes whole reviews from its train."""
    known, unseen = _read(data, "cebab/train"), _read(data, "cebab/dev", "cebab/test")
    known["part"] = (known["original_id"].astype(int) % 8 == 0).map({True: "dev", False: "train"})
    rows = pd.concat([known, unseen.assign(part="test")])
    return rows.assign(label=rows["food"].str.lower(), source=rows["service"].str.lower() + " service")


def _skewed(first: str, second: str, labels: tuple[str, str], many: int, few: int) -> dict[str, dict[str, int]]:
    return {first: dict(zip(labels, (many, few), strict=True)), second: dict(zip(labels, (few, many), strict=True))}


RATINGS = "negative", "positive"
DESIGNS = {
    "sentiment": Design(_sentiment, _skewed("tweets", "dynasent", RATINGS, 1800, 200), 600),
    "abuse": Design(_abuse, _skewed("edos", "stormfront", ("abusive", "fine"), 1500, 170), 250),
    "empty_cells": Design(
        _sentiment,
        {
            "tweets": {"negative": 1300, "neutral": 650, "positive": 0},
            "dynasent": {"negative": 0, "neutral": 650, "positive": 1300},
        },
        500,
    ),
    "cebab": Design(_cebab, _skewed("negative service", "positive service", RATINGS, 900, 100), 240),
}


def source_tables(name: str, data: Path, seed: int) -> dict[str, pd.DataFrame]:
    """Each has the columns text, label and source."""
    design = DESIGNS[name]
    rows = design.read(data).drop_duplicates("text").sample(frac=1, random_state=seed)
    cells = {(source, label): count for source, counts in design.train.items() for label, count in counts.items()}
    clean = sum(cells.values()) // len(cells)
    drawn: dict[str, list[pd.DataFrame]] = {}
    for (source, label), count in cells.items():
        left = rows[(rows["source"] == source) & (rows["label"] == label)]
        parts = {
            "test": {"even": design.even, "iid": min(design.even, round(IID_SHARE * max(cells.values())))},
            "dev": {"dev": round(DEV_SHARE * count), "clean_dev": round(DEV_SHARE * clean)},
            "train": {"train": count, "clean": clean},
        }
        parts["test"]["iid"] = round(parts["test"]["iid"] * count / max(cells.values()))
        for part, sizes in parts.items():
            pool = (left[left["part"] == part] if "part" in left else left).head(max(sizes.values()))
            left = left[~left["text"].isin(pool["text"])]
            for table, size in sizes.items():
                drawn.setdefault(table, []).append(pool.head(size)[["text", "label", "source"]])
    return {
        table: pd.concat(some).sample(frac=1, random_state=seed, ignore_index=True) for table, some in drawn.items()
    }


def train_on(table: pd.DataFrame, dev: pd.DataFrame, seed: int, **changes: Any) -> "pessimix.Classifier":
    """With the one set of settings that all these tables' figures use."""
    return pessimix.train(table, dev=dev, text="text", label="label", seed=seed, **TRAINING | changes)


def balanced_accuracy(model: Any, table: pd.DataFrame) -> float:
    """In points."""
    right = pd.Series([answer["label"] for answer in model.predict(table["text"].tolist())]) == table["label"]
    return float(100 * right.groupby(table["label"]).mean().mean())
