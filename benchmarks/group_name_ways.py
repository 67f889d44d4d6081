"""The ways of treating the names of groups that group_names.py compares. Each makes a model from the plain one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import pessimix
from pessimix.config.settings import EncoderSettings, TrainingSettings
from pessimix.cues.kinds import Cue
from pessimix.cues.texts import Texts
from pessimix.fixing.problem import Problem, Rows
from pessimix.fixing.remedies.subtract import subtracted
from pessimix.model.pretrained import load_encoder
from pessimix.model.rules import mixture
from pessimix.model.tokens import TokenRows, tokenize
from pessimix.training.examples import Examples
from pessimix.training.loop import Trainer
from pessimix.training.objective import Batch, Objective

MAX_LENGTH = 64
LONE_EFFECT_WEIGHT = 0.1


@dataclass(frozen=True)
class Task:
    data: Path
    tables: dict[str, pd.DataFrame]  # `spare` has the harmless training rows that were cut
    names: Cue
    settings: dict[str, Any]

    def has_name(self, table: pd.DataFrame) -> np.ndarray:
        return self.names.values(Texts([table["text"].tolist()])) > 0


def train_plain(task: Task, *added: pd.DataFrame) -> pessimix.Classifier:
    return pessimix.train(
        pd.concat([task.tables["train"], *added]), dev=task.tables["dev"], text="text", label="label", method="erm",
        balance_classes=True, max_length=MAX_LENGTH, **task.settings,
    )  # fmt: skip


def fixed(remedy: str, plain: pessimix.Classifier, task: Task) -> pessimix.Classifier:
    """One that fails is scored too."""
    cues = {"groups": list(task.names.phrases(0))}
    try:
        return pessimix.fix(plain, task.tables["train"], dev=task.tables["dev"], cues=cues, remedy=remedy)
    except pessimix.FixFailed as failure:
        return failure.model


def with_names_subtracted(plain: pessimix.Classifier, task: Task) -> Any:
    """What the remedy subtract makes, without the time that its checks take."""
    train, dev = (
        Rows(Texts([table["text"].tolist()]), pd.Index(plain.labels).get_indexer(table["label"]))
        for table in (task.tables["train"], task.tables["dev"])
    )
    return subtracted(plain.predictor(), plain.manifest, Problem(plain.labels, {"groups": task.names}, train, dev))


def with_own_rows(_: pessimix.Classifier, task: Task) -> pessimix.Classifier:
    """More harmless rows with a name, from the same forum."""
    spare = task.tables["spare"]
    return train_plain(task, spare[task.has_name(spare)])


def with_wikipedia_rows(_: pessimix.Classifier, task: Task) -> pessimix.Classifier:
    """As many, from FEVER's evidence (Thorne et al. 2018), taken to be harmless. After Dixon et al. (2018)."""
    fever = pd.read_json(task.data / "fever/train.jsonl.gz", lines=True, dtype=False)
    rows = pd.DataFrame({"text": fever["evidence"].unique(), "label": "non-hateful"})
    return train_plain(task, rows[task.has_name(rows)].head(task.has_name(task.tables["spare"]).sum()))


class LoneEffectPenalty(Objective):
    """The square of what deleting a row's names does to its log odds. After Kennedy et al. (2020)."""

    def __init__(self, run: Callable[[TokenRows], Any], without_names: TokenRows, has_name: np.ndarray) -> None:
        super().__init__()
        self.run, self.without_names, self.has_name = run, without_names, has_name

    def forward(self, head: torch.nn.Module, batch: Batch) -> dict[str, torch.Tensor]:
        scores, rows = mixture(head(batch.features)), batch.row_numbers.cpu().numpy()
        loss = batch.negative_log_likelihood(scores)
        if (named := self.has_name[rows]).any():
            effects = (scores[named] - mixture(self.run(self.without_names.take(rows[named])))).diff()
            loss = loss + LONE_EFFECT_WEIGHT * effects.square().sum() / len(rows)
        return {"loss": loss}


def with_lone_effect_penalised(plain: pessimix.Classifier, task: Task) -> pessimix.Classifier:
    def tokens(texts: list[str]) -> TokenRows:
        return tokenize(plain.tokenizer, [texts], MAX_LENGTH)[0]

    params, table = plain.manifest.training["params"], task.tables["train"]
    train, dev = (
        Examples(tokens(rows["text"].tolist()), pd.Index(plain.labels).get_indexer(rows["label"]))
        for rows in (table, task.tables["dev"])
    )
    encoder = partial(load_encoder, EncoderSettings(**params["encoder"]))
    trainer = Trainer(encoder, train, dev, 2, TrainingSettings(**params["training"]), params["seed"])
    network, without = trainer.new_network(), tokens([task.names.removed_from((text,))[0] for text in table["text"]])
    penalty = LoneEffectPenalty(network.forward, without, task.has_name(table))
    return replace(plain, network=trainer.fit("erm", network, penalty))


WAYS: dict[str, Callable[[pessimix.Classifier, Task], pessimix.Classifier]] = {
    "subtract": with_names_subtracted,
    **{remedy: partial(fixed, remedy) for remedy in ("auto", "scramble", "offset")},
    "lone-effect": with_lone_effect_penalised,
    "wikipedia-rows": with_wikipedia_rows,
    "own-rows": with_own_rows,
}
