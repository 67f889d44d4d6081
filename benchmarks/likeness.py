"""How well a `like` cue recovers a column that it never sees.

    python benchmarks/likeness.py DATA

Each cue is fitted on training rows in which the column goes with the label, and scored on unseen rows that are even in
both. So a cue that had only learned the label would score 50.
"""

import argparse
from pathlib import Path

import pandas as pd
from source_tables import source_tables

from pessimix.config.cues import named_cues
from pessimix.cues.texts import Texts

FITTED_ROWS, SCORED_ROWS, EXAMPLES = 800, 400, 5
VALUES = {"sentiment": "tweets", "abuse": "edos", "cebab": "negative service"}
WRITTEN = {
    "2 sentences, 1 unlike": {
        "like": ["The waiter was rude.", "We queued for an hour."],
        "unlike": ["The soup was cold."],
    },
    "3 sentences": {"like": ["The waiter was rude.", "The service was slow.", "The staff ignored us."]},
}


def accuracies(name: str, data: Path, seed: int) -> dict[tuple[str, str], float]:
    tables = source_tables(name, data, seed)
    train, even = tables["train"].head(FITTED_ROWS), tables["even"].groupby(["source", "label"]).head(SCORED_ROWS // 4)
    is_like = train["source"] == VALUES[name]
    like, unlike = (train["text"][rows].head(EXAMPLES).tolist() for rows in (is_like, ~is_like))
    entries = {"5 rows": {"like": like}, "5 rows, 5 unlike": {"like": like, "unlike": unlike}}
    cues = named_cues(entries | (WRITTEN if name == "cebab" else {}), ["text"], Texts([train["text"].tolist()]))
    texts, truth = Texts([even["text"].tolist()]), even["source"] == VALUES[name]
    return {(name, examples): 100 * (cue.values(texts) == truth).mean() for examples, cue in cues.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    given = parser.parse_args()
    for table in VALUES:
        found = pd.DataFrame({seed: accuracies(table, given.data, seed) for seed in given.seeds})
        print(found.assign(mean=found.mean(axis=1)).round(1).to_string(), flush=True)
