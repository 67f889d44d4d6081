"""Stop a classifier of Stormfront's sentences from flagging the names of groups, in several ways, and score each.

python benchmarks/group_names.py DATA --encoder tiny|minilm [--ways auto ...] [--seeds 0 1 2] [--keep FOLDER]

Rates are at the threshold that catches 70% of test's hate. --keep holds the models and their scores, and a later run
uses those that it finds there. The rows are offensive.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from group_name_ways import WAYS, Task, train_plain
from sklearn.metrics import roc_auc_score

import pessimix
from pessimix.cues.kinds import AnyWord
from pessimix.cues.texts import Texts
from pessimix.startup import configure_process

CARD = Path(__file__).parents[1] / "data/tasks/hate.yaml"
SETTINGS = {
    "tiny": {"encoder": "google/bert_uncased_L-2_H-128_A-2", "epochs": 3, "lr": 3e-4},
    "minilm": {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "epochs": 2, "lr": 1e-4},
}
HARMLESS_FOR_EACH, RECALL = 3, 0.7


def read_task(data: Path, encoder: str, seed: int) -> Task:
    """Every seed has the same rows."""

    def read(name: str) -> pd.DataFrame:
        return pd.read_json(data / f"{name}.jsonl.gz", lines=True, dtype=False)

    def cut(table: pd.DataFrame) -> pd.DataFrame:
        is_hate = table["label"] == "hateful"
        return table[is_hate | ((~is_hate).cumsum() <= HARMLESS_FOR_EACH * is_hate.sum())]

    whole, names = read("stormfront/train"), yaml.safe_load(CARD.read_text())["cues"]["groups"]
    tables = {"train": cut(whole), "dev": cut(read("stormfront/dev")), "spare": whole.drop(cut(whole).index)}
    tables |= {"test": read("stormfront/test"), "hatecheck": read("hatecheck/test")}
    return Task(data, tables, AnyWord.of(names), SETTINGS[encoder] | {"seed": seed})


def log_odds(model: pessimix.Classifier, table: pd.DataFrame) -> np.ndarray:
    scores, hate = model.predictor().answer(Texts([table["text"].tolist()])).log_probs, model.labels.index("hateful")
    return scores[:, hate] - scores[:, 1 - hate]


def figures(task: Task, scores: dict[str, np.ndarray]) -> dict[str, float]:
    test, cases = task.tables["test"], task.tables["hatecheck"]
    is_hate, is_hate_case = ((table["label"] == "hateful").to_numpy() for table in (test, cases))
    threshold, has_name = np.quantile(scores["test"][is_hate], 1 - RECALL), task.has_name(test)
    flagged, caught = scores["test"] >= threshold, pd.Series(scores["hatecheck"] >= threshold)
    shares = {
        "AUC": roc_auc_score(is_hate, scores["test"]),
        "false alarms, with a name": flagged[~is_hate & has_name].mean(),
        "false alarms, without": flagged[~is_hate & ~has_name].mean(),
        "HateCheck AUC": roc_auc_score(is_hate_case, scores["hatecheck"]),
        **caught[is_hate_case].groupby(cases["target"]).mean().add_prefix("recall, "),
    }
    return {name: 100 * share for name, share in shares.items()}


def scores_of(way: str, task: Task, folder: Path) -> dict[str, np.ndarray]:
    if not (path := folder / f"{way}.npz").exists():
        plain = None if way == "plain" else pessimix.load(folder / "plain")
        began = time.process_time()
        model = train_plain(task) if plain is None else WAYS[way](plain, task)
        print(f"{folder.name}, {way}: {time.process_time() - began:.0f} CPU seconds. {model!r}", flush=True)
        model.save_pretrained(folder / way)
        np.savez(path, **{name: log_odds(model, task.tables[name]) for name in ("dev", "test", "hatecheck")})
    return dict(np.load(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoder", choices=SETTINGS, default="tiny")
    parser.add_argument("--ways", nargs="*", choices=WAYS, default=list(WAYS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--keep", type=Path)
    arguments, rows = parser.parse_args(), {}
    configure_process()
    with tempfile.TemporaryDirectory() as scratch:
        for seed in arguments.seeds:
            task = read_task(arguments.data, arguments.encoder, seed)
            folder = (arguments.keep or Path(scratch)) / f"{arguments.encoder}-{seed}"
            for way in ("plain", *arguments.ways):
                rows[way, seed] = figures(task, scores_of(way, task, folder))
    by_way = pd.DataFrame(rows).T.groupby(level=0, sort=False)
    cells = by_way.agg(lambda values: f"{values.mean():.1f} ({', '.join(f'{value:.1f}' for value in values)})")
    print(cells.T.to_string())


if __name__ == "__main__":
    main()
