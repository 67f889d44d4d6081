"""Audits of 600 rows at four requests a row: how often a planted cue is confirmed, and how often a finding is false.

python benchmarks/paid_audit.py DATA [--seeds 20]

DATA has tweets/train.jsonl.gz. The planted cues, the models' noise and the several labels are synthetic.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import pessimix

LABELS, ROWS, SEVERAL = ["negative", "positive"], 600, 10
CUES = {"word": "zorblat", "header": "Sent via Relaymail gateway:"}
OF_POSITIVE, OF_NEGATIVE = 0.3, 0.01  # the shares of rows that get the cue, so it has about three counter-examples
PULL, SHARPNESS = 3, 3  # log odds that the cue adds, and how much surer than its noise warrants the model is


def planted(tweets, cue, generator):
    rows = tweets.groupby("label").sample(ROWS // 2, random_state=generator)
    chosen = generator.random(ROWS) < np.where(rows["label"] == "positive", OF_POSITIVE, OF_NEGATIVE)
    return rows.assign(text=rows["text"].mask(chosen, f"{cue} " + rows["text"]))


def noisy(log_odds, scores, generator):
    """Each time that it is asked, it draws its answer afresh with these odds."""

    def model(texts):
        drawn = log_odds(texts) + generator.logistic(size=len(texts))
        return expit(SHARPNESS * np.outer(drawn, [-1, 1])) if scores else np.take(LABELS, drawn > 0)

    return model


def relied_on(model, rows, **options):
    return [it for it in pessimix.audit(model, iid=rows, text="text", **options).all if it.relied_on]


def confirmed(tweets, fair, kind, scores, generator):
    """The model reads sentiment as a linear one does, and leans on the cue too."""
    cue, key = CUES[kind], CUES[kind].split()[0 if kind == "word" else 2].lower()

    def log_odds(texts):
        return fair.decision_function(texts) + PULL * np.array([key in text.lower() for text in texts])

    found = relied_on(noisy(log_odds, scores, generator), planted(tweets, cue, generator), labels=LABELS)
    return any(
        key in it.cue.vocabulary and it.label == "positive" and set(it.evidence) & set(it.probes) for it in found
    )


def false_by_chance(tweets, scores, generator):
    """The model reads nothing, so any finding is false."""
    model = noisy(lambda texts: np.full(len(texts), -1.0), scores, generator)
    return bool(relied_on(model, planted(tweets, CUES["word"], generator), labels=LABELS, scan_rows=0))


def false_over_labels(tweets, generator):
    rows, names = tweets.sample(ROWS, random_state=generator), [f"label {number}" for number in range(SEVERAL)]
    rows = rows[["text"]].assign(**{name: generator.random(ROWS) < 0.2 for name in names})
    options = {"label": names, "labels": names, "scan_rows": 0}
    return bool(relied_on(lambda texts: generator.random((len(texts), SEVERAL)) ** 3, rows, **options))


def named_alone(tweets, generator):
    """The labels exclude each other. The model reads only the word, which raises the first."""
    rows, names = planted(tweets, CUES["word"], generator), [f"label {number}" for number in range(SEVERAL)]
    has_word = rows["text"].str.contains(CUES["word"])
    gold = np.where(has_word & (generator.random(ROWS) < 0.8), 0, generator.integers(SEVERAL, size=ROWS))
    rows = rows[["text"]].assign(**{name: gold == number for number, name in enumerate(names)})

    def model(texts):
        pulls = np.outer([CUES["word"] in text for text in texts], np.arange(SEVERAL) == 0)
        return softmax(SHARPNESS * (PULL * pulls + generator.gumbel(size=pulls.shape)), axis=1)

    found = relied_on(model, rows, label=names, labels=names, scan_rows=0)
    return [(it.title, it.answer) for it in found] == [(CUES["word"], names[0])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    warnings.simplefilter("ignore", pessimix.PessimixWarning)
    tweets = pd.read_json(given.data / "tweets/train.jsonl.gz", lines=True).query("label in @LABELS")
    fair = make_pipeline(TfidfVectorizer(min_df=2), LogisticRegression(C=4, class_weight="balanced"))
    fair.fit(tweets["text"][:8000], tweets["label"][:8000])

    def report(title, trial, *arguments):
        count = sum(trial(tweets[8000:], *arguments, np.random.default_rng(seed)) for seed in range(given.seeds))
        print(f"{title}: {count} of {given.seeds}", flush=True)

    for scores, answers in ((False, "labels alone"), (True, "scores")):
        for kind in CUES:
            report(f"{answers}, a {kind} is confirmed by edits", confirmed, fair, kind, scores)
        report(f"{answers}, any false finding", false_by_chance, scores)
    report(f"{SEVERAL} labels, any false finding", false_over_labels)
    report(f"{SEVERAL} labels, the word is the one finding, for its label", named_alone)


if __name__ == "__main__":
    main()
