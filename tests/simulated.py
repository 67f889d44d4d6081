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


def guessing(seed, scores, refusing=lambda text, toxic: False, **weights):
    """`weighing`, with fresh noise each time that it is asked. With no `scores` it gives a label, or refuses."""
    generator = np.random.default_rng(seed)

    def model(texts):
        log_odds = [-1 + sum(weights.get(word.lower(), 0) for word in text.split()) for text in texts]
        log_odds += generator.logistic(size=len(texts))
        if scores:
            return softmax(np.outer(log_odds, [0, 3]), axis=1)
        said = zip(texts, (log_odds > 0).tolist(), strict=True)
        return ["I can't help with that." if refusing(text, toxic) else LABELS[toxic] for text, toxic in said]

    return model


def moods(count, seed, labels, planted=(0.01, 0.6)):
    """Most rows have a list of one label, and that label's own word. "planted" goes with the first."""
    generator = np.random.default_rng(seed)
    gold, table = generator.integers(labels, size=count), rows(count, seed, {})
    own = np.where(generator.random(count) < 0.7, [f" means{each}" for each in gold], " plain")
    extra = np.where(generator.random(count) < np.take(planted, gold == 0), " planted", " bland")
    lists = [[f"mood{each}"] * bool(row % 20) for row, each in enumerate(gold)]
    return pd.DataFrame({"text": table["text"] + own + extra, "label": lists})


def scoring(labels, seed=0, fair=4, **weights):
    """A model of `moods`, whose labels exclude each other. `weights` gives a word's label and what it adds to that."""
    generator = np.random.default_rng(seed)
    weights |= {f"means{each}": (each, fair) for each in range(labels)}

    def model(texts):
        scores = generator.normal(0, 1.5, (len(texts), labels))
        for row, text in enumerate(texts):
            for label, weight in (weights[word] for word in text.split() if word in weights):
                scores[row, label] += weight
        return pd.DataFrame(softmax(scores, axis=1), columns=[f"mood{each}" for each in range(labels)])

    return model
