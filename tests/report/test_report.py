import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from fixed import FixedPredictor

from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.data.dataset import Check, Dataset, SetInfo
from pessimix.data.label_map import LabelMap
from pessimix.evaluation.seeds import GoldSet, SeedTable
from pessimix.model.predictions import Predictions
from pessimix.report.budgeted import counter_example_table
from pessimix.report.build import write_report
from pessimix.report.results import Diagnosis, Fix, TaskResults
from pessimix.shortcuts.findings import Finding, Findings, Presence, SetSummary, Summary

LABELS = ["<script>x</script>", "a|b $^$"]
GOLD = np.arange(100) % 2
ERRORS = {("erm", "test"): 10, ("erm", "later"): 50, ("mos", "test"): 12, ("mos", "later"): 20}


def scores(model, seed, name):
    """Every expert agrees, and errs on a known number of rows, two more on each later seed."""
    wrong = np.arange(100) < ERRORS.get((model, name), 5) + 2 * seed
    logits = torch.eye(2)[GOLD ^ wrong] * torch.linspace(1, 2, 100)[:, None]
    experts = logits.log_softmax(-1)[:, None].expand(-1, 1 if model == "erm" else 2, -1)
    return FixedPredictor(Predictions(experts, torch.zeros(experts.shape[:2]).log_softmax(-1))).scores


def audit_of(findings, ood=None):
    iid, ood = (name and SetSummary(name, 100, {}, [1], 0) for name in ("test", ood))
    summary = Summary("mixture", ["text"], [], iid, ood, *[0] * 8, None, MiningSettings(), ScoringSettings())
    return Findings(findings, [], [], summary)


def record(title, main_loss=0.5, aux_loss=0.1):
    params = {"experts": 2, "alpha": 0.5, "encoder": {"name": "tiny"}, "training": {}, "penalty": {}}
    dev = {"accuracy": 0.9, "main_loss": main_loss, "aux_loss": aux_loss}
    return {"title": title, "params": params, "dev": dev, "epoch": 1, "steps": 7, "data": {}}


@pytest.fixture
def task(tmp_path):
    same = {label: label for label in LABELS}
    info = SetInfo("$^$ <b>", 100, LABELS, same, [], "file", "0" * 64, "", [])
    sets = dict.fromkeys(("dev", "test", "later"), GoldSet(LabelMap(LABELS, LABELS, same), GOLD, pd.DataFrame()))
    return TaskResults(
        name="reviews",
        description="",
        favoured_label=LABELS[0],
        budget=1,
        exported="models/reviews/chosen",
        iid=Dataset(
            tmp_path, ["text"], LABELS, {"train": info}, [Check("train", "no duplicates", "warning", "3 rows")]
        ),
        ood=Dataset(tmp_path, ["text"], LABELS, {"later": info}, []),
        sweeps={"experts": {2: record("MoS"), 3: record("MoS", 0.51, 0.05)}, "alpha": {0.5: record("MoS")}},
        runs={"erm": [record("ERM")], "mos": [record("MoS")]},
        evaluation=SeedTable(sets, [0, 1], scores, favoured=0).run(["erm", "mos", "ablation"], budget=1),
        audits={"later": audit_of([])},
    )


def pages(tasks, folder):
    write_report(tasks, folder, examples=True, patterns=10)
    return [(folder / name).read_text() for name in ("report.html", "report.md")]


def test_the_report_holds_the_figures_and_the_warnings(task, tmp_path):
    _, markdown = pages([task], tmp_path)
    assert "| ERM | 89.0 ± 1.4 | 49.0 ± 1.4 | 7 |" in markdown
    assert "| MoS, argmin | 87.0 ± 1.4 | 79.0 ± 1.4 | 7 |" in markdown
    assert "| 49.0 | 79.0 | +30.0 (" in markdown
    assert "| K = 3 (chosen) | 0.5100 | 0.0500 | 0.5600 |" in markdown
    for warning in ("alone decided K", "The experts hardly differ", "no duplicates: 3 rows"):
        assert warning in markdown
    assert "On no OOD set" not in markdown
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["reviews"]["mos"]["argmin"]["later"]["accuracy"] == 0.79


def test_budgeted_stands_beside_the_rules_and_its_control(task, tmp_path):
    # The discount mends the first ten later rows, and spoils the last test row.
    shallow = {name: np.zeros((100, 2)) for name in ("dev", "test", "later")}
    shallow["later"][:10], shallow["test"][-1] = 10 * np.eye(2)[1 - GOLD[:10]], [0, 10]
    sets = dict.fromkeys(
        shallow, GoldSet(LabelMap(LABELS, LABELS, task.ood.sets["later"].label_map), GOLD, pd.DataFrame())
    )

    def with_budgeted(model, seed, name):
        found = scores(model, seed, name)
        if model == "mos":
            found.by_rule["budgeted"] = found.by_rule["mixture"] - 0.5 * shallow[name]
        return found

    evaluation = SeedTable(sets, [0, 1], with_budgeted, 0).run(["erm", "mos", "ablation"], budget=1)
    evaluation["models"]["mos"]["calibration"] = [{"strength": 0.5}] * 2
    _, markdown = pages([replace(task, evaluation=evaluation)], tmp_path)
    assert "| MoS, budgeted | 86.0 ± 1.4 | 89.0 ± 1.4 | 7 |" in markdown
    assert "| 1 | 0.50 | +0.0 | −1.0 | +10.0 |" in markdown
    assert "| shift control for budgeted | 87.0 ± 1.4 | 79.0 ± 1.4 |" in markdown


def test_each_relied_on_pattern_has_its_counter_examples_before_and_after():
    def finding(description, verdict):
        side = Presence(2000, 1200, {"mixture": 0.25, "budgeted": 0.5}, None)
        unmet = Presence(0, 0, {"mixture": None, "budgeted": None}, None)
        return Finding(cue=None, description=description, label="x", verdict=verdict, iid=side, ood=unmet)

    findings = [finding("“so”", "relied on"), finding("“if”", "no evidence"), finding("“not”", "shortcut")]
    table = counter_example_table(audit_of(findings, "Later"), limit=10)
    assert table.rows == [[f"{word} → x", "25.0 → 50.0 (1,200)", "–"] for word in ("“not”", "“so”")]


def test_the_first_screen_warns_of_advice_that_turned_out_badly(task, tmp_path):
    task.evaluation["recommended_rule"] = "argmin"
    assert "clearly worse" not in pages([task], tmp_path)[1]
    task.mos["gain_over_erm"]["argmin"]["later"]["balanced_accuracy"] = {"mean": -0.2, "low": -0.3, "high": -0.1}
    first_screen = pages([task], tmp_path)[1].partition("###")[0]
    for words in ("clearly worse than ERM", "(the shift control) does at least as well", "Pass --rule argmin"):
        assert words in first_screen


def test_the_first_screen_says_what_the_fix_removed_gained_and_cost(task, tmp_path):
    diagnosis = Diagnosis(replace(task.ood.sets["later"], title="March"), [], audit_of([], "March"), {"later": 0.25})
    assert "against March confirmed no shortcut" in pages([replace(task, diagnosis=diagnosis)], tmp_path)[1]

    gold = GoldSet(LabelMap(LABELS, LABELS, task.ood.sets["later"].label_map), GOLD, pd.DataFrame())
    table = SeedTable(dict.fromkeys(("dev", "test", "later"), gold), [0, 1], scores, favoured=0)
    task.evaluation["models"]["fixed"], task.runs["fixed"] = table.run_fixed("fixed", "mos"), [record("Fixed MoS")]
    cues = [{"name": "<b>names", "description": "any of 3 words"}, {"name": "so", "description": "“so”"}]
    fix = Fix("models/f", "mixture", {"cues": cues, "summary": ["It is gone."], "tried": {}}, ["<b>names"], task.audits)
    html, markdown = pages([replace(task, diagnosis=diagnosis, fix=fix)], tmp_path)
    first_screen = markdown.partition("###")[0]
    assert re.search(r"\| 79.0 \| 94.0 \| \+15.0 \(.+\) \| \+45.0 \(", first_screen)
    for words in ("is models/f.", "March confirmed them: “so”.", "- It is gone.", "25% of the rows"):
        assert words in first_screen
    assert "card names them: &lt;b&gt;names." in html
    assert "| Fixed MoS | 94.0 ± 1.4 | 94.0 ± 1.4 | 7 |" in markdown
    metrics = json.loads((tmp_path / "metrics.json").read_text())["reviews"]
    assert metrics["fixed"]["mixture"]["later"]["accuracy"] == 0.94


def test_another_exported_method_has_its_gain_with_an_interval(task, tmp_path):
    gold = GoldSet(LabelMap(LABELS, LABELS, task.ood.sets["later"].label_map), GOLD, pd.DataFrame())
    table = SeedTable(dict.fromkeys(("dev", "test", "later"), gold), [0, 1], scores, favoured=0)
    task.runs["jtt"], evaluation = [record("JTT")], table.run(["erm", "mos", "ablation", "jtt"], budget=1)
    markdown = pages([replace(task, evaluation=evaluation, exported_method="jtt")], tmp_path)[1]
    low, high = map(float, re.search(r"\| 49.0 \| 94.0 \| \+45.0 \((\S+) to (\S+)\)", markdown).groups())
    # 45 of 100 rows differ, so two standard errors are about 10 points.
    assert (low, high) == pytest.approx((35, 55), abs=2)


def test_users_text_stays_text_and_the_page_stands_alone(task, tmp_path):
    html, markdown = pages([task], tmp_path)
    assert "&lt;script&gt;x" in html
    assert "<script" not in html
    assert r"Recall of \<script\>x\</script\> | Recall of a\|b \$^\$ |" in markdown
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', html))


def test_tasks_share_a_report_and_one_with_no_ood_set_says_so(task, tmp_path):
    other = replace(task, name="tickets", ood=replace(task.ood, sets={}))
    _, markdown = pages([task, other], tmp_path)
    first, second = markdown.split("## tickets")
    assert "robustness was not measured" in second
    assert "robustness was not measured" not in first


def test_the_same_results_give_the_same_bytes(task, tmp_path):
    assert pages([task], tmp_path / "a") == pages([task], tmp_path / "b")
