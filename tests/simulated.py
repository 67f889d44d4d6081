"""Synthetic rows of made-up words, and models whose reliance on them is known."""

import zlib

import numpy as np
import pandas as pd
from scipy.special import softmax

LABELS = ["fine", "toxic"]
FILLERS = np.array([f"filler{number}" for number in range(12)])


def rows(count, seed, cues, noise=0.0):
    """`cues` gives each word's chance in a fine row and in a toxic one. No two rows are the same."""
    generator = np.random.default_rng(seed)
    truth = generator.integers(2, size=count)
    held = {word: generator.random(count) < np.array(chances)[truth] for word, chances in cues.items()}
    texts = []
    for row, fillers in enumerate(generator.choice(FILLERS, (count, 4 + len(cues)))):
        own = [word for word in held if held[word][row]]
        texts.append(" ".join([f"id{seed}x{row}", *fillers[len(own) :], *own]))  # all of one length
    return pd.DataFrame({"text": texts, "label": np.array(LABELS)[truth ^ (generator.random(count) < noise)]})


def weighing(**weights):
    """A model that adds these words' weights to the log odds of toxic, beside noise that each text fixes."""

    def model(texts):
        noise = [zlib.crc32(text.encode()) / 2**31 - 1 for text in texts]
        log_odds = [-1 + sum(weights.get(word.lower(), 0) for word in text.split()) for text in texts]
        return softmax(np.column_stack([np.zeros(len(texts)), np.add(log_odds, np.multiply(2, noise))]), axis=1)

    return model


def answered(table, model):
    return table.assign(answer=np.array(LABELS)[model(table["text"].tolist()).argmax(1)])
