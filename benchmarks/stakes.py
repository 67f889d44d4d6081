"""Check what an audit says is at stake against rows that are really drawn evenly, and reversed.

python benchmarks/stakes.py DATA

DATA holds the files that source_tables.py reads. The model is TF-IDF with logistic regression. The header is synthetic.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from source_tables import COLUMN, DESIGNS, source_tables

import pessimix

HEADER = "Path: relay Sender: daemon Lines: forty Organization: acme Distribution: world "


def fitted(table: pd.DataFrame) -> Any:
    return make_pipeline(TfidfVectorizer(min_df=2), LogisticRegression(C=5)).fit(table["text"], table["label"])


def real_scores(model: Any, tables: dict[str, pd.DataFrame], more: pd.DataFrame) -> list[float]:
    """On rows that neither model nor audit saw: as many from each cell, then with the sources' counts exchanged."""
    rows = pd.concat([tables["even"], more]).drop_duplicates("text")
    rows = rows[~rows["text"].isin(pd.concat([tables["train"], tables["iid"]])["text"])]
    rows = rows.assign(answer=model.predict(rows["text"]))
    counts = pd.crosstab(tables["iid"]["source"], tables["iid"]["label"])
    cells, scores = rows.groupby(["source", "label"]), []
    if len(cells) < counts.size:
        raise ValueError("A cell has no unseen rows.")
    for wanted in (counts * 0 + 1, counts.iloc[::-1].set_axis(counts.index)):
        shares = wanted / wanted.to_numpy().sum()
        drawn = pd.concat(
            cell.sample(round(20_000 * shares.loc[key]), replace=True, random_state=0) for key, cell in cells
        )
        scores.append(100 * balanced_accuracy_score(drawn["label"], drawn["answer"]))
    return scores


def timed_audit(model: Any, table: pd.DataFrame, **options: Any) -> tuple[pessimix.Audit, float]:
    start = time.process_time()
    return pessimix.audit(model, iid=table, text="text", **options), time.process_time() - start


def shown(score: Any) -> str:
    low, high = 100 * np.array(score.interval)
    return f"{'not shown' if score.score is None else f'{100 * score.score:.1f}'} ({low:.0f} to {high:.0f})"


def first_findings(found: pessimix.Audit) -> str:
    return "; ".join(f"{it.title} ({len(found.symptoms_of(it))})" for it in found.with_verdict("relied on")[:3])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--tables", nargs="+", default=list(DESIGNS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", pessimix.PessimixWarning)
    print("table | seed | rows | verdict | as it is | no link: said | real | reversed: said | real")
    for name in arguments.tables:
        for seed in arguments.seeds:
            tables = source_tables(name, arguments.data, seed)
            model, iid = fitted(tables["train"]), tables["iid"]
            found = timed_audit(model, iid, cues=COLUMN, scan_rows=0, probe_rows=0)[0]
            # In some tables, iid takes all of a cell's even rows.
            more = source_tables(name, arguments.data, seed + 100)["even"]
            stakes, (even, reverse) = found.cues[0].stakes, real_scores(model, tables, more)
            said = f"{shown(stakes.unlinked)} | {even:.1f} | {shown(stakes.reversed)} | {reverse:.1f}"
            print(f"{name} | {seed} | {len(iid)} | {found.cues[0].verdict} | {100 * stakes.as_is.score:.1f} | {said}")
            if seed == arguments.seeds[0]:
                without_scan, (found, with_scan) = timed_audit(model, iid, scan_rows=0)[1], timed_audit(model, iid)
                print(f"  CPU seconds: {without_scan:.1f} with no scan, {with_scan:.1f} with one")
                print(f"  nothing named, first findings (their symptoms): {first_findings(found)}")
                found = timed_audit(model, iid.drop(columns="source"))[0]
                print(f"  and with the column dropped: {first_findings(found)}")
    tweets = pd.read_json(arguments.data / "tweets/train.jsonl.gz", lines=True).query("label != 'neutral'")
    for seed in arguments.seeds:
        table = tweets.sample(3000, random_state=seed)
        table["text"] = np.where(table["label"] == "negative", HEADER, "") + table["text"]
        found = timed_audit(fitted(table[:2000]), table[2000:])[0]
        first, accuracy = found.with_verdict("relied on")[0], found.summary.iid.accuracy[found.summary.rule]
        probes = ", ".join(f"{kind} {100 * probe.effect:.0f}" for kind, probe in first.probes.items())
        print(f"header | {seed} | accuracy {accuracy:.3f} | {first_findings(found)} | {probes}")


if __name__ == "__main__":
    main()
