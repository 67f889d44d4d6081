"""Train the demo's model on several seeds, audit each, and show the verdict on every word that was planted."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from pessimix.config.cards import load_card
from pessimix.config.params import Params
from pessimix.data.dataset import Dataset, segments
from pessimix.data.demo import LEGITIMATE_CUE, PLANTED_SHORTCUTS
from pessimix.data.prepare import prepare
from pessimix.data.sources import download
from pessimix.model.pretrained import load_encoder, load_tokenizer
from pessimix.model.tokens import tokenize
from pessimix.shortcuts.corpus import Corpus
from pessimix.shortcuts.mining import mine
from pessimix.shortcuts.scoring import score
from pessimix.shortcuts.subject import Subject
from pessimix.startup import configure_process
from pessimix.training.loop import Examples, Trainer
from pessimix.training.methods.mos import Mos

ROOT = Path(__file__).parents[1]


def demo_tables() -> tuple[dict, list[str]]:
    card, tables = load_card(ROOT / "data/tasks/demo.yaml"), {}
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("iid", "ood"):
            raw, out = Path(scratch, "raw", kind), Path(scratch, kind)
            download(card, kind, ROOT, None, raw)
            prepare(card, kind, raw, out, max_train_rows=None, max_eval_rows=None)
            tables |= {name: Dataset.open(out).table(name) for name in Dataset.open(out).sets}
    return tables, card.labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    configure_process()
    params, (tables, labels) = Params.load(ROOT / "presets/demo.yaml"), demo_tables()
    length = params.encoder.max_length
    tokenizer = load_tokenizer(params.encoder.name, length)
    train, dev = (
        Examples(tokenize(tokenizer, segments(table), length)[0], np.array(table["label"].map(labels.index)))
        for table in (tables["train"], tables["dev"])
    )
    cues = {cue.word: cue.label for cue in (*PLANTED_SHORTCUTS, LEGITIMATE_CUE)}
    print("seed", *cues, "other shortcuts", sep=" | ")
    for seed in range(seeds):
        trainer = Trainer(partial(load_encoder, params.encoder), train, dev, len(labels), params.training, seed)
        subject = Subject(Mos().fit(trainer).requires_grad_(False), tokenizer, labels, length, "mixture")
        mined = mine(subject, tables["dev"], tables["test"], params.mining)
        iid, ood = (
            Corpus(name, tables[name], subject.predict(segments(tables[name])), {label: label for label in labels})
            for name in ("test", "shifted")
        )
        audit = score(mined, iid, ood, params.scoring)
        planted = {
            word: [f for f in audit.patterns if (f["trigger"], f["label"]) == ([[], [word]], cues[word])]
            for word in cues
        }
        verdicts = [found[0]["verdict"] if found else "not a candidate" for found in planted.values()]
        others = [f["description"] for f in audit.with_verdict("shortcut") if [f] not in planted.values()]
        print(seed, *verdicts, "; ".join(others) or "none", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
