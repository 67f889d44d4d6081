"""Show how the commands' CPU time and the audit's cache grow with the number of classes, on the same rows.

python benchmarks/classes.py banking77/train.jsonl.gz banking77/test.jsonl.gz

The smaller task merges the classes into 7.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from harness import cpu_seconds

TRAINING = ["--encoder", "google/bert_uncased_L-2_H-128_A-2", "--lr", "1e-3", "--epochs", "2"]
FEW = 7


def measure(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        train_file, test_file, model, audit = (Path(scratch, name) for name in ("a.csv", "b.csv", "model", "audit"))
        train.to_csv(train_file)
        test.to_csv(test_file)
        return {
            "classes": train["label"].nunique(),
            "train, s": cpu_seconds(
                "train", train_file, "--text", "text", "--label", "label", *TRAINING, "--out", model
            ),
            "evaluate, s": cpu_seconds("evaluate", model, test_file),
            "audit, s": cpu_seconds("audit", model, "--iid", test_file, "--examples", 200, "--out", audit),
            "cache, MB": sum(path.stat().st_size for path in (audit / "cache").iterdir()) / 1e6,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs=2)
    tables = [pd.read_json(path, lines=True, dtype=False) for path in parser.parse_args().files]
    merged = {label: f"group {number % FEW}" for number, label in enumerate(sorted(set(tables[0]["label"])))}
    few, many = measure(*(table.assign(label=table["label"].map(merged)) for table in tables)), measure(*tables)
    for name in few:
        print(f"{name}: {few[name]:.1f}, then {many[name]:.1f}: {many[name] / few[name]:.1f}×")


if __name__ == "__main__":
    main()
