import json
import re
from dataclasses import replace

import numpy as np
import pytest
from reported import audit_of, scores, task_results

from pessimix.evaluation.gates import Gate
from pessimix.predictors.base import Answers
from pessimix.report import papers
from pessimix.report.answer import answer, description
from pessimix.report.build import write_report
from pessimix.report.pages import render
from pessimix.report.reliance import the_fix
from pessimix.report.results import Diagnosis, Fix


@pytest.fixture(scope="module")
def task():
    return task_results()


def first_screen(task):
    return render("report.md", parts=[(task, list(answer(task)), [])])


def pages(tasks, folder):
    write_report(tasks, folder, examples=True, patterns=10)
    return [(folder / name).read_text() for name in ("report.html", "report.md")]


@pytest.fixture(scope="module")
def written(task, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    return folder, *pages([task], folder)


def test_the_report_holds_the_figures_and_the_warnings(written):
    folder, _, markdown = written
    assert "| ERM | 89.0 ± 1.4 | 49.0 ± 1.4 | 7 |" in markdown
    assert "| MoS, argmin | 87.0 ± 1.4 | 79.0 ± 1.4 | 7 |" in markdown
    assert "| K = 3 (best) | 0.5100 | 0.0500 | 0.5600 |" in markdown
    for warning in ("alone decided K", "The experts hardly differ", "no duplicates: 3 rows"):
        assert warning in markdown
    metrics = json.loads((folder / "metrics.json").read_text())
    assert metrics["reviews"]["mos"]["argmin"]["later"]["accuracy"] == 0.79


def test_the_first_screen_has_the_figures_of_the_seed_that_ships_in_plain_words(task):
    screen = first_screen(task)
    assert re.findall(r"\*\*(.+)\*\*", screen)[:4] == [
        "Ship the mixture of experts (MoS).", "What it costs", "What it gains", "What it relies on",
    ]  # fmt: skip
    assert "balanced accuracy goes from 50.0% to 80.0%. Over 2 seeds, its mean change in points is +30.0" in screen
    assert "Use the chosen model, in models/reviews/chosen, or serve models:/reviews@" in screen
    assert "models:/a.b.c@" in first_screen(replace(task, registered_name="a.b.c"))
    assert not re.search(r"ERM|α|K =|argmin|one seed|pull|OOD", screen)
    screen = first_screen(task_results("erm", seeds=[0]))
    assert "Ship the plain model." in screen and "It leaves out how much a second training would differ" in screen
    assert "What the mixture of experts (MoS) relies on" in screen and "set export.method to erm" in screen


def test_each_of_several_audits_totals_names_its_set(task):
    screen = first_screen(replace(task, audits={name: audit_of([], name) for name in ("March", "April")}))
    assert re.findall(r"- In all, against (\w+)\. ", screen) == ["March", "April"]
    assert "In all" not in first_screen(task)


def test_a_model_that_is_better_on_average_and_worse_on_a_group_is_not_to_be_shipped(task):
    screen = first_screen(task_results("jtt", more=["jtt"]))
    assert re.findall(r"\*\*(.+)\*\*", screen)[:2] == ["Do not ship yet.", "Why not"]
    assert "In Later, more errors: it is right on 0% of the rows where source is “chat”, down from 100%" in screen
    assert "Keep the earlier model." in screen  # no tolerance reaches a loss of 100 points
    assert "Do not ship yet." in first_screen(replace(task, gates=[Gate("a.b", "ceiling", 0.1, 0.2)]))


def test_only_the_model_in_the_folder_is_called_chosen(tmp_path):
    task = task_results("erm", exported="jtt", more=["jtt"], seeds=[0])
    markdown = pages([task], tmp_path)[1]
    assert "Ship the plain model." in markdown and "The chosen model should not be shipped" in markdown
    assert all("JTT" in line for line in markdown.splitlines() if "chosen" in line.lower())
    assert description(task, task.chosen).startswith("**Do not ship yet.**")
    assert description(task, task.recommended).startswith("**Ship the plain model.**")
    assert "“&lt;script&gt;x&lt;/script&gt;”" in description(task, task.recommended)


def test_of_many_classes_the_tables_have_the_worst(monkeypatch):
    monkeypatch.setattr(papers, "MOST_CLASSES", 1)
    task = task_results("erm", seeds=[0])
    task.chosen.own["test"]["recall"]["a|b $^$"]["mean"] = 0.1
    _, recall, caption, _, groups = papers._one_set(task, "test")
    assert recall.header == ["Recall", "a|b $^$"] and "has all 2" in caption.text
    assert sorted(row[0] for row in groups.rows) == ["chat, a|b $^$", "mail, a|b $^$"]


def test_a_gain_from_a_moved_threshold_is_called_one(task):
    def timid(model, seed, name):
        found = scores("mos", 0, "test")
        shift = np.array([0, 1.5 * (model == "mos") - 1.5 * (name == "later")])
        return {rule: Answers.of_scores(answers.log_probs + shift) for rule, answers in found.items()}

    assert "Moving the plain model's threshold gains about as much" in first_screen(task_results(score=timid))
    assert "threshold" not in first_screen(task)


def test_a_fix_that_is_not_recommended_is_described_with_its_cues_and_gains(task, tmp_path):
    diagnosis = Diagnosis(replace(task.ood.sets["later"], title="March"), [], audit_of([], "March"), {"later": 0.25})
    assert "against March confirmed no shortcut" in next(the_fix(replace(task, diagnosis=diagnosis))).text

    record = {
        "cues": [{"name": "<b>names"}, {"name": "so"}],
        "summary": ["It is gone.", "A second figure."],
        "remedy": "subtract",
    }
    fix = Fix("models/f", record, ["<b>names"], task.audits)
    html, markdown = pages([replace(task_results(more=["fixed"]), diagnosis=diagnosis, fix=fix)], tmp_path)
    for words in ("is in models/f.", "March confirmed “so”", "- It is gone.", "25% of the rows", "50.0% to 95.0%"):
        assert words in markdown.partition("### The fix")[2]
    assert "What was removed" not in markdown and "A second figure" not in markdown
    assert "The recommended model was not trained to ignore “&lt;b&gt;names”, “so”." in html
    assert "| Fixed MoS | 94.0 ± 1.4 | 94.0 ± 1.4 | 7 |" in markdown
    metrics = json.loads((tmp_path / "metrics.json").read_text())["reviews"]
    assert metrics["fixed"]["mixture"]["later"]["accuracy"] == 0.94


def test_cues_that_the_card_names_get_the_fixed_model_unless_the_fix_failed(task):
    record = {"cues": [{"name": "so"}], "summary": [], "remedy": "subtract"}
    named = replace(task_results("fixed", more=["fixed"]), fix=Fix("models/f", record, ["so"], task.audits))
    named.evaluation["recommendation"] |= {"evidence": "card", "benefit": None}
    screen = first_screen(named)
    assert "Ship the fixed model." in screen and "names cues as unfair" in screen and "not trained to" not in screen
    screen = first_screen(replace(task_results("erm", more=["fixed"]), fix=replace(named.fix, failure="One label.")))
    assert "Do not ship yet." in screen and "The fix failed. One label." in screen
    assert "export it all the same" not in screen


def test_users_text_stays_text_and_the_page_stands_alone(written):
    _, html, markdown = written
    assert "&lt;script&gt;x" in html
    assert "<script>x" not in html
    assert r"| Recall | \<script\>x\</script\> | a\|b \$^\$ |" in markdown
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', html))


def test_tasks_share_a_report_and_one_with_no_ood_set_says_so(task, tmp_path):
    other = replace(task, name="tickets", ood=replace(task.ood, sets={}))
    _, markdown = pages([task, other], tmp_path)
    first, second = markdown.split("## tickets")
    assert "robustness was not measured" in second
    assert "robustness was not measured" not in first


def test_the_same_results_give_the_same_bytes(task, written, tmp_path):
    assert pages([task], tmp_path) == list(written[1:])
