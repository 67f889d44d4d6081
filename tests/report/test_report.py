import json
import re
from dataclasses import replace

import numpy as np
import pytest
from reported import GOLD, audit_of, scores, task_results

from pessimix.evaluation.gates import Gate
from pessimix.report.budgeted import counter_example_table
from pessimix.report.build import write_report
from pessimix.report.results import Diagnosis, Fix
from pessimix.shortcuts.findings import Finding, Presence


@pytest.fixture(scope="module")
def task():
    return task_results()


def first_screen(task, folder):
    return pages([task], folder)[1].partition("###")[0]


def pages(tasks, folder):
    write_report(tasks, folder, examples=True, patterns=10)
    return [(folder / name).read_text() for name in ("report.html", "report.md")]


def test_the_report_holds_the_figures_and_the_warnings(task, tmp_path):
    _, markdown = pages([task], tmp_path)
    assert "| ERM | 89.0 ± 1.4 | 49.0 ± 1.4 | 7 |" in markdown
    assert "| MoS, argmin | 87.0 ± 1.4 | 79.0 ± 1.4 | 7 |" in markdown
    assert "right on 79.0% of rows, against 49.0% for the plain model (+30.0 points, likely" in markdown
    assert "| K = 3 (chosen) | 0.5100 | 0.0500 | 0.5600 |" in markdown
    for warning in ("alone decided K", "The experts hardly differ", "no duplicates: 3 rows"):
        assert warning in markdown
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["reviews"]["mos"]["argmin"]["later"]["accuracy"] == 0.79


def test_budgeted_stands_beside_the_rules_and_its_control(tmp_path):
    # The discount mends the first ten later rows, and spoils the last test row.
    shallow = {name: np.zeros((100, 2)) for name in ("dev", "test", "later")}
    shallow["later"][:10], shallow["test"][-1] = 10 * np.eye(2)[1 - GOLD[:10]], [0, 10]

    def with_budgeted(model, seed, name):
        found = scores(model, seed, name)
        if model == "mos":
            found.by_rule["budgeted"] = found.by_rule["mixture"] - 0.5 * shallow[name]
        return found

    task = task_results(score=with_budgeted)
    task.mos["calibration"] = [{"strength": 0.5}] * 2
    _, markdown = pages([task], tmp_path)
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


def test_the_first_screen_says_what_to_ship_in_plain_words(task, tmp_path):
    screen = first_screen(task, tmp_path)
    assert re.findall(r"\*\*(.+)\*\*", screen)[:4] == [
        "Ship the mixture of experts (MoS).", "What it gains", "What it costs", "What to do next",
    ]  # fmt: skip
    assert "Use the folder models/reviews/chosen" in screen
    assert not re.search(r"ERM|α|K =|argmin|one seed", screen)
    screen = first_screen(task_results("erm", seeds=[0]), tmp_path)
    assert "Ship the plain model." in screen and "It leaves out how much a second training would differ" in screen


def test_a_model_that_is_better_on_average_and_worse_on_a_group_is_not_to_be_shipped(task, tmp_path):
    screen = first_screen(task_results("jtt", more=["jtt"]), tmp_path)
    assert re.findall(r"\*\*(.+)\*\*", screen)[:2] == ["Do not ship yet.", "Why not"]
    assert "in the set “Later”: on rows where source is “chat”, accuracy goes from 100% to 0% (20 rows)" in screen
    assert "right on 80.0% of rows, against 49.0%" in screen

    screen = first_screen(task_results("erm", exported="jtt", more=["jtt"]), tmp_path)
    assert "Ship the plain model." in screen and "The exported model should not be shipped" in screen
    assert "Do not ship yet." in first_screen(replace(task, gates=[Gate("a.b", "ceiling", 0.1, 0.2)]), tmp_path)


def test_a_gain_from_a_moved_threshold_is_called_one(tmp_path):
    def timid(model, seed, name):
        found = scores("mos", 0, "test")
        shift = np.array([0, 1.5 * (model == "mos") - 1.5 * (name == "later")])
        return replace(found, by_rule={rule: values + shift for rule, values in found.by_rule.items()})

    assert "Moving the plain model's threshold gains about as much" in first_screen(task_results(score=timid), tmp_path)
    assert "threshold" not in first_screen(task_results(), tmp_path)


def test_the_first_screen_says_what_the_fix_removed_gained_and_cost(task, tmp_path):
    diagnosis = Diagnosis(replace(task.ood.sets["later"], title="March"), [], audit_of([], "March"), {"later": 0.25})
    assert "against March confirmed no shortcut" in first_screen(replace(task, diagnosis=diagnosis), tmp_path)

    cues = [{"name": "<b>names", "description": "any of 3 words"}, {"name": "so", "description": "“so”"}]
    fix = Fix("models/f", "mixture", {"cues": cues, "summary": ["It is gone."], "tried": {}}, ["<b>names"], task.audits)
    html, markdown = pages([replace(task_results(more=["fixed"]), diagnosis=diagnosis, fix=fix)], tmp_path)
    for words in ("is models/f.", "March confirmed them: “so”.", "- It is gone.", "25% of the rows", "(+45.0 points"):
        assert words in markdown.partition("###")[0]
    assert "card names them: &lt;b&gt;names." in html
    assert "The recommended model was not trained to ignore “&lt;b&gt;names”, “so”." in html
    assert "not trained to ignore" not in first_screen(
        replace(task_results("fixed", more=["fixed"]), fix=fix), tmp_path
    )
    assert "| Fixed MoS | 94.0 ± 1.4 | 94.0 ± 1.4 | 7 |" in markdown
    metrics = json.loads((tmp_path / "metrics.json").read_text())["reviews"]
    assert metrics["fixed"]["mixture"]["later"]["accuracy"] == 0.94


def test_users_text_stays_text_and_the_page_stands_alone(task, tmp_path):
    html, markdown = pages([task], tmp_path)
    assert "&lt;script&gt;x" in html
    assert "<script>x" not in html
    assert r"Recall of \<script\>x\</script\> | Recall of a\|b \$^\$ |" in markdown
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', html))


def test_tasks_share_a_report_and_one_with_no_ood_set_says_so(task, tmp_path):
    other = replace(task, name="tickets", ood=replace(task.ood, sets={}))
    _, markdown = pages([task, other], tmp_path)
    first, second = markdown.split("## tickets")
    assert "robustness was not measured" in second
    assert "robustness was not measured" not in first


def test_the_same_results_give_the_same_bytes(task, tmp_path):
    assert pages([task], tmp_path / "a") == pages([task], tmp_path / "b")
