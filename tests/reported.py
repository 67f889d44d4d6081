"""A task's results for the report, from synthetic answers whose errors are known."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from fixed import FixedPredictor

from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.cues.texts import Texts
from pessimix.data.dataset import Check, Dataset, SetInfo
from pessimix.data.label_map import LabelMap
from pessimix.evaluation.against_plain import PlainYardstick
from pessimix.evaluation.gold_set import GoldSet
from pessimix.evaluation.recommending import Choice, Recommendation
from pessimix.evaluation.seeds import SeedTable
from pessimix.files import fingerprint
from pessimix.model.predictions import Predictions
from pessimix.report.results import TaskResults
from pessimix.shortcuts.findings import Findings
from pessimix.shortcuts.summary import SetSummary, Summary

LABELS = ["<script>x</script>", "a|b $^$"]
ERRORS = {("erm", "test"): 10, ("erm", "later"): 50, ("mos", "test"): 12, ("mos", "later"): 20}


def scores(model, seed, name, classes=2):
    """Every expert agrees, and errs on a known number of rows, two more on each later seed."""
    wrong = np.arange(100) < ERRORS.get((model, name), 5) + 2 * seed
    if model == "jtt" and name == "later":  # it errs only where the plain model is right
        wrong = np.arange(100) >= 80
    answers = (np.arange(100) + wrong) % classes
    logits = torch.eye(classes)[answers] * torch.linspace(1, 2, 100)[np.arange(100) * 37 % 100, None]
    experts = logits.log_softmax(-1)[:, None].expand(-1, 1 if model == "erm" else 2, -1)
    return FixedPredictor(Predictions(experts, torch.zeros(experts.shape[:2]).log_softmax(-1))).by_rule


def audit_of(findings, ood=None):
    iid, ood = (name and SetSummary(name, 100, {}, [1], 0) for name in ("test", ood))
    summary = Summary("mixture", ["text"], [], iid, ood, *[0] * 8, None, MiningSettings(), ScoringSettings())
    return Findings(findings, [], [], summary)


def record(title, main_loss=0.5, aux_loss=0.1):
    params = {"experts": 2, "alpha": 0.5, "encoder": {"name": "tiny"}, "training": {}, "penalty": {}}
    dev = {"accuracy": 0.9, "main_loss": main_loss, "aux_loss": aux_loss}
    return {"title": title, "params": params, "dev": dev, "epoch": 1, "steps": 7, "data": {}}


def task_results(recommended="mos", exported=None, more=(), score=scores, seeds=(0, 1), labels=LABELS):
    same, gold = {label: label for label in labels}, np.arange(100) % len(labels)
    groups = pd.DataFrame({"source": ["mail"] * 80 + ["chat"] * 20})
    sets = dict.fromkeys(("dev", "test", "later"), GoldSet(LabelMap(labels, labels, same), gold, groups))
    table, titles = SeedTable(sets, seeds, score), {"test": "In distribution", "later": "Later"}
    yardstick = PlainYardstick(
        table, dict.fromkeys(titles, Texts([[f"row {row}" for row in range(100)]])), titles, {}, tolerance=2
    )
    roles = {"recommended": recommended, "exported": exported or recommended} | {name: name for name in more}
    benefit = () if recommended == "erm" else ("dev", "accuracy", {"mean": 0.05, "low": 0.02, "high": 0.08})
    evaluation = table.run(["erm", "mos", "ablation", *more]) | {
        "recommendation": asdict(Recommendation(recommended, "mixture", *benefit)),
        "against_plain": {role: asdict(yardstick.against(Choice(model, "mixture"))) for role, model in roles.items()},
    }
    info = SetInfo("$^$ <b>", 100, labels, same, [], "file", "0" * 64, "", [])
    return TaskResults(
        name="reviews",
        description="",
        exported="models/reviews/chosen",
        iid=Dataset(Path(), ["text"], labels, {"train": info}, [Check("train", "no duplicates", "warning", "3 rows")]),
        ood=Dataset(Path(), ["text"], labels, {"later": info}, []),
        sweeps={"experts": {2: record("MoS"), 3: record("MoS", 0.51, 0.05)}, "alpha": {0.5: record("MoS")}},
        runs={"erm": [record("ERM")], "mos": [record("MoS")], "jtt": [record("JTT")], "fixed": [record("Fixed MoS")]},
        evaluation=evaluation,
        audits={"later": audit_of([])},
        checksums={name: fingerprint(name) for name in ("train", "later", "diagnosis")},
    )
