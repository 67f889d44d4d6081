"""Train in fp32 and in bf16 on each seed, and show the accuracy of each on the same dev rows.

python benchmarks/precision.py tweets/train.jsonl.gz tweets/dev.jsonl.gz
"""

import argparse
from pathlib import Path

import pandas as pd

import pessimix
from pessimix.startup import configure_process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs=2)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    configure_process()
    train, dev = (pd.read_json(path, lines=True, dtype=False, nrows=options.rows) for path in options.files)
    for seed in range(options.seeds):
        for precision in ("fp32", "bf16"):
            settings = {"epochs": 1, "lr": 1e-4, "seed": seed, "precision": precision}
            model = pessimix.train(train, dev=dev, text="text", label="label", **settings)
            print(f"seed {seed}, {precision}: {model.manifest.training['dev']['accuracy']:.1%}", flush=True)


if __name__ == "__main__":
    main()
