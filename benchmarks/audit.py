"""The audit against the plain procedure, on the same examples and corpora, and matching on a million rows.

python benchmarks/audit.py IID.jsonl OOD.jsonl --model cross-encoder/nli-MiniLM2-L6-H768
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from captum.attr import LayerIntegratedGradients
from harness import DEVICE, now, seconds
from sklearn.metrics import f1_score
from transformers import AutoModelForSequenceClassification

import pessimix
from pessimix.config.audit import MiningSettings
from pessimix.cues.kinds import Trigger
from pessimix.cues.texts import Texts
from pessimix.cues.words import normalize, words
from pessimix.data.dataset import segment_columns, segments
from pessimix.data.labelled import read_labelled
from pessimix.predictors.network import NetworkPredictor
from pessimix.predictors.opening import as_predictor
from pessimix.shortcuts.alignment import Aligned, align

PUBLISHED_STEPS = 50


class Plain:
    """The stock model, one example at a time. It finds triggers as the audit does, but tests nothing."""

    def __init__(self, name: str, predictor: NetworkPredictor, settings: MiningSettings) -> None:
        self.model = AutoModelForSequenceClassification.from_pretrained(name).to(DEVICE).eval()
        self.predictor, self.settings = predictor, settings

    def row(self, texts: tuple[str, ...]) -> Aligned:
        return align(self.predictor.tokenizer, texts, self.predictor.max_length)

    def forward(self, ids: torch.Tensor, type_ids: torch.Tensor) -> torch.Tensor:
        return self.model(ids, token_type_ids=type_ids).logits.softmax(-1)

    @torch.no_grad()
    def probabilities(self, row: Aligned) -> np.ndarray:
        return self.forward(tensor(row.ids), tensor(row.type_ids))[0].cpu().numpy()

    def predict(self, texts: tuple[str, ...]) -> str:
        return self.predictor.labels[self.probabilities(self.row(texts)).argmax()]

    def pattern(self, texts: tuple[str, ...]) -> tuple | None:
        row = self.row(texts)
        label = int(self.probabilities(row).argmax())
        attributions = LayerIntegratedGradients(self.forward, self.model.get_input_embeddings()).attribute(
            tensor(row.ids),
            tensor(row.blank(self.predictor.baseline_id).ids),
            target=label,
            additional_forward_args=tensor(row.type_ids),
            n_steps=PUBLISHED_STEPS,
        )
        scores = np.bincount(row.word_of_token + 1, attributions[0].sum(-1).detach().cpu().numpy())[1:]
        ranking = np.argsort(-scores).tolist()
        blank = self.probabilities(row.blank(self.predictor.mask_id))
        for kept in range(1, min(len(ranking), self.settings.max_words) + 1):
            found = self.probabilities(row.masked(ranking[kept:], self.predictor.mask_id))
            if found.argmax() == label and (blank.argmax() != label or found[label] > blank[label]):
                chosen = [row.words[number] for number in ranking[:kept]]
                parts = [[normalize(texts[n][a:b]) for n, a, b in chosen if n == segment] for segment in (0, 1)]
                return Trigger.of(parts).key, self.predictor.labels[label]
        return None

    def audit(self, found_in: pd.DataFrame, iid: pd.DataFrame, ood: pd.DataFrame) -> dict[tuple, tuple]:
        """Each pattern's iid_acc, g and Δ."""
        patterns = set(map(self.pattern, rows_of(found_in))) - {None}
        whole = f1_score(ood["label"], list(map(self.predict, rows_of(ood))), average="macro")
        corpora = [
            [(row, [set(words(text)) for text in row], gold) for row, gold in zip(rows_of(t), t["label"], strict=True)]
            for t in (iid, ood)
        ]
        scores = {}
        for trigger, label in patterns:
            inside, outside = (
                [(gold, self.predict(row)) for row, bags, gold in corpus if all(map(set.issuperset, bags, trigger))]
                for corpus in corpora
            )
            right = [gold == label for gold, said in inside if said == label]
            scores[trigger, label] = (
                np.mean(right) if right else None,
                np.mean([said == label for _, said in outside]) if outside else None,
                f1_score(*zip(*outside, strict=True), average="macro") - whole if outside else None,
            )
        return scores


def tensor(ids: np.ndarray) -> torch.Tensor:
    return torch.tensor(ids, device=DEVICE)[None]


def rows_of(table: pd.DataFrame) -> list[tuple[str, ...]]:
    return list(zip(*segments(table), strict=True))


def compare(name: str, iid: pd.DataFrame, ood: pd.DataFrame, examples: int) -> None:
    predictor, settings = as_predictor(name), MiningSettings(examples=examples)
    plain, search, iid = Plain(name, predictor.differentiable, settings), iid[:examples], iid[examples:]
    start = now()
    audit = pessimix.audit(predictor, iid=iid, ood=ood, search=search, text=segment_columns(iid), examples=examples)
    ours = now() - start
    print(f"audit: {ours:.1f} s, {len(audit.patterns)} patterns", flush=True)
    start = now()
    scores = plain.audit(search, iid, ood)
    theirs = now() - start
    shared = sum((pattern.cue.key, pattern.label) in scores for pattern in audit.patterns)
    print(f"plain: {theirs:.1f} s, {len(scores)} patterns, {shared} of them the same")
    print(f"ratio: {theirs / ours:.1f} on {examples} examples, {len(iid):,} + {len(ood):,} rows")


def time_matching(table: pd.DataFrame, rows: int, patterns: int) -> None:
    """The table's rows repeated, and triggers of one to three words drawn from them, so common words abound."""
    generator = np.random.default_rng(0)
    repeated = [[texts[row % len(texts)] for row in range(rows)] for texts in segments(table)]
    triggers = []
    while len(triggers) < patterns:
        row, trigger = generator.integers(rows), [[], []]
        pool = [(number, word) for number, texts in enumerate(repeated) for word in words(texts[row])]
        for place in sorted(generator.permutation(len(pool))[: generator.integers(1, 4)]):
            trigger[pool[place][0]].append(pool[place][1])
        triggers += [trigger] if pool else []

    def match(ordered: bool) -> int:
        texts = Texts(repeated)
        return sum(len(Trigger.of(parts, ordered).rows(texts)) for parts in triggers)

    for ordered in (False, True):
        taken = seconds(lambda ordered=ordered: match(ordered))
        print(f"matching {patterns:,} patterns against {rows:,} rows, {ordered=}: {taken:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iid", type=Path)
    parser.add_argument("ood", type=Path)
    parser.add_argument("--model", default="cross-encoder/nli-MiniLM2-L6-H768", help="a Hugging Face classifier")
    parser.add_argument("--text", nargs="+", default=["premise", "hypothesis"])
    parser.add_argument("--examples", type=int, default=100)
    parser.add_argument("--rows", type=int, help="use only the first rows of each file")
    parser.add_argument("--match-rows", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["audit", "matching"])
    arguments = parser.parse_args()
    iid, ood = (read_labelled(file, arguments.text, "label") for file in (arguments.iid, arguments.ood))
    if arguments.only != "matching":
        compare(arguments.model, iid.iloc[: arguments.rows], ood.iloc[: arguments.rows], arguments.examples)
    if arguments.only != "audit":
        time_matching(iid, arguments.match_rows, patterns=1000)


if __name__ == "__main__":
    main()
