import json
import re
from dataclasses import replace

import numpy as np
import pytest
from reported import audit_of, scores, task_results

from pessimix.evaluation.gates import Gate
from pessimix.predictors.base import Answers
from pessimix.report.build import write_report
from pessimix.report.results import Diagnosis, Fix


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
    assert "“Later”, more errors: it is right on 0% of the rows where source is “chat”, down from 100%" in screen
    assert "Keep the earlier model." in screen  # no tolerance reaches a loss of 100 points
    assert "right on 80.0% of rows, against 49.0%" in screen

    screen = first_screen(task_results("erm", exported="jtt", more=["jtt"]), tmp_path)
    assert "Ship the plain model." in screen and "The exported model should not be shipped" in screen
    assert "Do not ship yet." in first_screen(replace(task, gates=[Gate("a.b", "ceiling", 0.1, 0.2)]), tmp_path)


def test_a_gain_from_a_moved_threshold_is_called_one(tmp_path):
    def timid(model, seed, name):
        found = scores("mos", 0, "test")
        shift = np.array([0, 1.5 * (model == "mos") - 1.5 * (name == "later")])
        return {rule: Answers.of_scores(answers.log_probs + shift) for rule, answers in found.items()}

    assert "Moving the plain model's threshold gains about as much" in first_screen(task_results(score=timid), tmp_path)
    assert "threshold" not in first_screen(task_results(), tmp_path)


def test_the_first_screen_says_what_the_fix_removed_gained_and_cost(task, tmp_path):
    diagnosis = Diagnosis(replace(task.ood.sets["later"], title="March"), [], audit_of([], "March"), {"later": 0.25})
    assert "against March confirmed no shortcut" in first_screen(replace(task, diagnosis=diagnosis), tmp_path)

    cues = [{"name": "<b>names", "description": "any of 3 words"}, {"name": "so", "description": "“so”"}]
    fix = Fix(
        "models/f",
        "mixture",
        {"cues": cues, "summary": ["It is gone."], "remedy": "subtract"},
        ["<b>names"],
        task.audits,
    )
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


def test_cues_that_the_card_names_get_the_fixed_model_unless_the_fix_failed(task, tmp_path):
    record = {"cues": [{"name": "so", "description": ""}], "summary": [], "remedy": "subtract"}
    named = replace(task_results("fixed", more=["fixed"]), fix=Fix("models/f", "mixture", record, ["so"], task.audits))
    named.evaluation["recommendation"] |= {"evidence": "card", "benefit": None}
    screen = first_screen(named, tmp_path)
    assert "Ship the fixed model." in screen and "card calls them unfair" in screen
    failed = replace(task_results("erm", more=["fixed"]), fix=replace(named.fix, failure="It gives one label."))
    screen = first_screen(failed, tmp_path)
    assert "Do not ship yet." in screen and "The fix failed. It gives one label." in screen
    assert "export it all the same" not in screen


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
