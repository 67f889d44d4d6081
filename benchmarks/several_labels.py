"""Rows with several labels: GoEmotions, with a synthetic word planted on one label, or a synthetic source.

python benchmarks/several_labels.py DATA [--works WORK ...] [--seeds 3]

DATA has goemotions/train.jsonl.gz, dev.jsonl.gz and test.jsonl.gz, with `text` and a list of `labels`. The works are
the functions that WORKS lists. Times are CPU seconds.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

import pessimix
from pessimix.startup import configure_process

WORD, PLANTED_ON = "zorblat", ("disapproval", "joy", "curiosity")  # a label for each seed
OF_THE_LABEL, OF_THE_REST = 0.3, 0.003  # the shares of rows that get the word
TRAINING_ROWS, PENALTY, TINY = 15_000, 0.25, "google/bert_uncased_L-2_H-128_A-2"
SOURCES, SIGNATURE = ("web", "app"), " sent from the app"
RAISED, LOWERED = ["anger", "annoyance", "disgust", "disapproval"], ["gratitude", "admiration", "joy"]


def read(data, *names):
    parts = [pd.read_json(data / f"goemotions/{name}.jsonl.gz", lines=True, dtype=False) for name in names]
    return pd.concat(parts, ignore_index=True)[["text", "labels"]]


def marks_of(rows):
    return rows["labels"].str.join("|").str.get_dummies().astype(bool)


def planted_tables(data, seed):
    """The label, and training and test rows in which the word mostly stands with it."""
    label, generator = PLANTED_ON[seed % len(PLANTED_ON)], np.random.default_rng(seed)

    def with_word(text):
        words = text.split()
        words.insert(generator.integers(len(words) + 1), WORD)
        return " ".join(words)

    def planted(rows):
        chosen = generator.random(len(rows)) < np.where(marks_of(rows)[label], OF_THE_LABEL, OF_THE_REST)
        return rows.assign(text=rows["text"].mask(chosen, rows["text"][chosen].map(with_word)))

    train = read(data, "train").sample(TRAINING_ROWS, random_state=seed, ignore_index=True)
    return label, planted(train), planted(read(data, "test"))


def linear_model(rows):
    """TF-IDF, and a logistic regression for each label. Gives a function that scores each, and their names."""
    marks, vectorizer = marks_of(rows), TfidfVectorizer(min_df=2)
    features = vectorizer.fit_transform(rows["text"])
    weights = np.asarray(rows.get("weight", 1))

    def loss(parameters, has, offsets):  # scikit-learn's takes no offsets
        slopes, logits = parameters[1:], features @ parameters[1:] + parameters[0] + offsets
        errors = weights * (expit(logits) - has)
        total = np.sum(weights * (np.logaddexp(0, logits) - has * logits)) + PENALTY * slopes @ slopes / 2
        return total, np.append(errors.sum(), errors @ features + PENALTY * slopes)

    start = np.zeros(features.shape[1] + 1)
    tasks = [(marks[label].to_numpy(), np.asarray(rows.get(f"offset_{label}", 0))) for label in marks]
    fits = np.column_stack([minimize(loss, start, task, "L-BFGS-B", True, tol=1e-5).x for task in tasks])
    return lambda texts: expit(vectorizer.transform(texts) @ fits[1:] + fits[0]), list(marks)


def timed(call, *arguments, **keywords):
    start = time.process_time()
    return call(*arguments, **keywords), time.process_time() - start


def audited(model, table, **settings):
    """With its seconds. A small audit comes first, so that the imports fall on no contender."""
    with warnings.catch_warnings(action="ignore"):
        pessimix.audit(model, iid=table[:200], text="text", examples=2, probed=2, **settings)
    return timed(pessimix.audit, model, iid=table, text="text", **settings)


def named_for(audit):
    """The labels under which an audit flags the word."""
    flagged = audit.to_frame().query("verdict in ('shortcut', 'relied on')")
    return flagged[flagged["cue"].str.contains(WORD)][["cue", "label", "verdict"]].to_numpy().tolist()


def scan(data, seeds):
    for seed in seeds:
        label, train, _ = planted_tables(data, seed)
        found, seconds = timed(pessimix.scan, train, text="text", label="labels", seed=seed)
        places = [(place, it.label) for place, it in enumerate(found.suspects, 1) if WORD in it.words]
        print(f"scan, on {label}: named at {places} of {len(found.suspects)}, {seconds:.1f} s")
        print("  ", "; ".join(f"{each.label}: {each.name}" for each in found.suspects))


def audit(data, seeds):
    """Against an ordinary audit of the same rows, with that label's score as a model with two classes."""
    for seed in seeds:
        label, train, test = planted_tables(data, seed)
        model, labels = linear_model(train)

        def of_one(texts, model=model, place=labels.index(label)):  # noqa: B008
            return np.array([1, 0]) + model(texts)[:, [place]] * [-1, 1]

        one = test[["text"]].assign(label=np.where(marks_of(test)[label], label, "other"))
        _, alone = audited(of_one, one, labels=["other", label], seed=seed)
        found, seconds = audited(model, test, label="labels", labels=labels, seed=seed)
        print(
            f"audit, on {label}: {named_for(found)}. {seconds:.1f} s, and {alone:.1f} s for one: {seconds / alone:.2f}"
        )


def network(data, seeds):
    """The tiny encoder as a Hugging Face multi-label classifier, trained for one epoch. One seed."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, set_seed

    label, train, test = planted_tables(data, seeds[0])
    set_seed(seeds[0])
    marks, tokenizer = marks_of(train), AutoTokenizer.from_pretrained(TINY, model_max_length=32)
    model = AutoModelForSequenceClassification.from_pretrained(
        TINY, problem_type="multi_label_classification", id2label=dict(enumerate(marks))
    ).train()
    model.classifier.bias.data = torch.logit(torch.tensor(marks.mean().to_numpy(np.float32)))
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3, fused=True)
    for rows in np.array_split(np.arange(len(train)), len(train) // 64):
        inputs = tokenizer(train["text"][rows].tolist(), truncation=True, padding=True, return_tensors="pt")
        model(**inputs, labels=torch.tensor(marks.to_numpy(np.float32)[rows])).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    print(pessimix.evaluate(model, test, text="text", label="labels", tokenizer=tokenizer).labels[label])
    _, alone = audited(model, test[["text"]].join(marks_of(test)[label]), label=label, tokenizer=tokenizer)
    found, seconds = audited(model, test, label="labels", tokenizer=tokenizer)
    print(f"network, on {label}: {named_for(found)}. {seconds:.1f} s, and {alone:.1f} s for one: {seconds / alone:.2f}")


def repair(data, seeds):
    """A source that signs its rows has more of some labels and fewer of others. In the test rows it says nothing."""

    def with_source(rows, share, generator):
        is_app = generator.random(len(rows)) < share
        return rows.assign(source=np.take(SOURCES, is_app), text=rows["text"] + np.where(is_app, SIGNATURE, ""))

    for seed in seeds:
        generator = np.random.default_rng(seed)
        rows = read(data, "train").sample(TRAINING_ROWS, random_state=seed, ignore_index=True)
        marks, test = marks_of(rows), with_source(read(data, "dev", "test"), 0.4, generator)
        share = np.select([marks[RAISED].any(axis=1), marks[LOWERED].any(axis=1)], [0.9, 0.05], 0.4)
        train, cues = with_source(rows, share, generator), {"source": {"column": "source"}}
        by_one = train[["text", "source"]].assign(label=marks[RAISED[1]])
        ways = {
            "plain": train.assign(weight=1.0),
            "weights for one label": train.join(
                pessimix.repair(by_one, text="text", label="label", cues=cues)["weight"]
            ),
            "weights": pessimix.repair(train, text="text", label="labels", cues=cues),
            "offsets": pessimix.repair(train, text="text", label="labels", cues=cues, remedy="offset"),
            "drawn with no link": with_source(rows, 0.4, generator).assign(weight=1.0),
        }
        for way, table in ways.items():  # offsets leave the rows' own correlations as they are
            weights = table["weight"].to_numpy()
            together = np.cov(np.column_stack([table["source"] == "app", marks]).T, aweights=weights)
            links = np.abs(together[0, 1:]) / np.sqrt(together[0, 0] * together.diagonal()[1:])
            model, labels = linear_model(table)
            auc = pd.Series(roc_auc_score(marks_of(test), model(test["text"]), average=None), labels)
            linked, plain = RAISED + LOWERED, rows["text"][:2000]
            moved = pd.Series((logit(model(plain + SIGNATURE)) - logit(model(plain))).mean(0), labels).abs()
            print(
                f"repair {seed}, {way}: largest correlation {links.max():.3f}, rows worth "
                f"{weights.sum() ** 2 / (weights @ weights):,.0f}, AUC {100 * auc[linked].mean():.1f} on the linked "
                f"labels and {100 * auc.drop(linked).mean():.1f} on the rest. The signature moves the linked labels' "
                f"logits by {moved[linked].mean():.2f}"
            )


WORKS = {work.__name__: work for work in (scan, audit, network, repair)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    configure_process()
    for name in given.works:
        WORKS[name](given.data, range(given.seeds))
