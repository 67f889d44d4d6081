"""Synthetic rows from two sources. Each has its own word, and `good` or `bad` is right in four rows of five."""

import numpy as np
import pandas as pd

COLUMN = {"source": {"column": "source"}}
NAMES = {"text": "text", "label": "label"}
SKEWED = {("cat", "no"): 270, ("cat", "yes"): 30, ("dog", "no"): 30, ("dog", "yes"): 270}
EVEN = dict.fromkeys(SKEWED, 100)


def merged_rows(counts=SKEWED, seed=0):
    """`counts` are by source and label."""
    generator, rows = np.random.default_rng(seed), []
    for (source, label), count in counts.items():
        for number in range(count):
            word = "good" if (label == "yes") == bool(number % 5) else "bad"
            fillers = generator.choice(["the", "a", "film", "is", "was", "very"], 6)
            rows.append((" ".join([source, word, *fillers]), label, source))
    return pd.DataFrame(rows, columns=["text", "label", "source"]).sample(frac=1, random_state=seed, ignore_index=True)
