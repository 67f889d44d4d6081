"""Audit real data for the cues that the poster of Haraguchi et al. reports, and list every shortcut beside them.

python benchmarks/poster.py DATA sentiment|nli [--out DIR]

--out gets the audit's page, and keeps the model's answers for a later run.
"""

import argparse
from pathlib import Path

import pandas as pd

import pessimix
from pessimix.shortcuts.tally import shown_verdict
from pessimix.startup import configure_process

POSTER = {
    "sentiment": [("worst", "negative"), ("excellent", "positive"), ("perfect", "positive"), ("poor", "negative")],
    "nli": [("not", "contradiction"), ("never", "contradiction"), ("is popular", "neutral"), ("as well", "neutral")],
}


def audited(task: str, data: Path, cache: Path | None) -> pessimix.Audit:
    def read(name: str) -> pd.DataFrame:
        return pd.read_json(data / f"{name}.jsonl.gz", lines=True, dtype=False)

    if task == "nli":
        sets = {"iid": read("mnli/dev_matched"), "ood": read("anli/dev_and_test"), "text": ["premise", "hypothesis"]}
        return pessimix.audit("cross-encoder/nli-MiniLM2-L6-H768", **sets, examples=50, probed=40, cache=cache)
    settings = {"encoder": "google/bert_uncased_L-2_H-128_A-2", "epochs": 1, "lr": 3e-4}
    model = pessimix.train(read("tweets/train"), text="text", label="label", **settings)
    return pessimix.audit(model, iid=read("tweets/test"), ood=read("dynasent/dev_and_test"), cache=cache)


def cells(finding: pessimix.Finding) -> list[str]:
    def points(share: float | None, sign: str = "") -> str:
        return "" if share is None else f"{100 * share:{sign}.1f}"

    link, inserted = finding.spuriousness, finding.probes.get("insert")
    return [
        f"{finding.description} → {finding.label}",
        f"{points(finding.generality)}, {points(finding.delta, '+')}, {finding.support:,}",
        points(finding.reliance and finding.reliance.pull),
        points(inserted and inserted.effect),
        f"{link.iid_odds_ratio:.1f}, {link.ood_odds_ratio:.1f}" if link else "",
        shown_verdict(finding),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("task", choices=POSTER)
    parser.add_argument("--out", type=Path, metavar="DIR")
    given = parser.parse_args()
    configure_process()
    found = audited(given.task, given.data, given.out and given.out / "cache")
    if given.out:
        found.write(given.out)
    summary = found.summary
    print(found, *(f"{each.name}: {each.accuracy[summary.rule]:.1%}" for each in (summary.iid, summary.ood)), sep="\n")
    print("cue → label | g, Δ, rows | pull | inserted | odds | verdict")
    for phrase, label in POSTER[given.task]:
        # In a pair, the poster's words are the second text's.
        same = [it for it in found.patterns if it.title == phrase and it.cue.phrases(len(summary.text_columns) - 1)]
        row = cells(min(same, key=lambda it: it.label != label)) if same else [f"“{phrase}”", "not a candidate"]
        print(*row, sep=" | ")
    print("The shortcuts:")
    for finding in found.shortcuts:
        print(*cells(finding), sep=" | ")


if __name__ == "__main__":
    main()
