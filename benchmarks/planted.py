"""Train the demo's model on several seeds, audit each, and show the verdict on every word that was planted."""

import argparse

import pessimix
from pessimix.cues.kinds import Trigger
from pessimix.data.demo import LEGITIMATE_CUE, PLANTED_SHORTCUTS
from pessimix.startup import configure_process
from presets import load_preset, train_as_preset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    configure_process()
    params, card, tables = load_preset("demo")
    cues = {cue.word: cue.label for cue in (*PLANTED_SHORTCUTS, LEGITIMATE_CUE)}
    print("seed", *cues, "other shortcuts", sep=" | ")
    for seed in range(seeds):
        model = train_as_preset(params, card.text, tables["train"], tables["dev"], seed=seed)
        audit = pessimix.audit(model, iid=tables["test"], ood=tables["shifted"], examples=params.mining.examples)
        verdicts = {(finding.cue, finding.label): finding.verdict for finding in audit.patterns}
        planted = [(Trigger.of([[], [word]]), label) for word, label in cues.items()]
        others = [f.description for f in audit.shortcuts if (f.cue, f.label) not in planted]
        row = [verdicts.get(key, "not a candidate") for key in planted]
        print(seed, *row, "; ".join(others) or "none", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
