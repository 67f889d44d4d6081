"""Train the demo's model on several seeds, audit each, and show the verdict on every word that was planted."""

import argparse
import tempfile
from pathlib import Path

import pessimix
from pessimix.config.cards import load_card
from pessimix.config.params import Params
from pessimix.cues.kinds import Trigger
from pessimix.data.dataset import Dataset
from pessimix.data.demo import LEGITIMATE_CUE, PLANTED_SHORTCUTS
from pessimix.data.prepare import prepare
from pessimix.data.sources import download
from pessimix.startup import configure_process

ROOT = Path(__file__).parents[1]


def demo_tables() -> dict:
    card, tables = load_card(ROOT / "data/tasks/demo.yaml"), {}
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("iid", "ood"):
            raw, out = Path(scratch, "raw", kind), Path(scratch, kind)
            download(card, kind, ROOT, None, raw)
            prepare(card, kind, raw, out, max_train_rows=None, max_eval_rows=None)
            tables |= {name: Dataset.open(out).table(name) for name in Dataset.open(out).sets}
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    configure_process()
    params, tables = Params.load(ROOT / "presets/demo.yaml"), demo_tables()
    settings = {"encoder": params.encoder.name, "epochs": params.training.epochs, "lr": params.training.learning_rate}
    cues = {cue.word: cue.label for cue in (*PLANTED_SHORTCUTS, LEGITIMATE_CUE)}
    print("seed", *cues, "other shortcuts", sep=" | ")
    for seed in range(seeds):
        model = pessimix.train(
            tables["train"], dev=tables["dev"], text=["text_a", "text_b"], label="label", seed=seed, **settings
        )
        audit = pessimix.audit(model, iid=tables["test"], ood=tables["shifted"], examples=params.mining.examples)
        verdicts = {(finding.cue, finding.label): finding.verdict for finding in audit.patterns}
        planted = [(Trigger.of([[], [word]]), label) for word, label in cues.items()]
        others = [f.description for f in audit.shortcuts if (f.cue, f.label) not in planted]
        row = [verdicts.get(key, "not a candidate") for key in planted]
        print(seed, *row, "; ".join(others) or "none", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
