"""`make results` writes what a finished run of a preset measured, and takes no other run."""

import json
import shutil

import pandas as pd
import pytest
import write_results
from hate_figures import on_hatecheck, on_test
from sklearn.metrics import balanced_accuracy_score

import pessimix

pytestmark = pytest.mark.pipeline

PAGE = "Before.\n\n<!-- small -->\nOld figures.\n<!-- /small -->\n\n<!-- other -->\nKept.\n<!-- /other -->\n"
SUMMARY = (
    "| Small (`small`) | a word | old | 1 | 2 | 3 |\n| | | older | 1 | 2 | 3 |\n| `other` | none | kept | 4 | 5 | 6 |\n"
)


@pytest.fixture
def clone(project, tmp_path, monkeypatch):
    """One in which the project's params are the preset `small`."""
    root = tmp_path / "clone"
    shutil.copytree(project.root / "data/tasks", root / "data/tasks")
    shutil.copy(project.root / "dvc.yaml", root)
    (root / "presets").mkdir()
    shutil.copy(project.root / "params.yaml", root / "presets/small.yaml")
    (root / "docs").mkdir()
    (root / "docs/results.md").write_text(SUMMARY)
    (root / "docs/results-by-seed.md").write_text(PAGE)
    monkeypatch.setattr(write_results, "ROOT", root)
    return root


def test_a_run_replaces_its_own_tables_with_what_its_models_score(project, clone):
    write_results.main([project.root])
    summary, page = ((clone / f"docs/{name}.md").read_text("utf-8") for name in ("results", "results-by-seed"))
    assert "Old figures." not in page
    assert page.startswith("Before.") and page.endswith("<!-- other -->\nKept.\n<!-- /other -->\n")
    assert "old" not in summary and summary.endswith("|\n| `other` | none | kept | 4 | 5 | 6 |\n")
    shifted = pd.read_csv(project.root / "data/shifted.csv")

    def score(model, rule):
        answers = pessimix.load(project.root / f"models/tiny/runs/{model}/seed-0").predict(shifted, rule=rule)
        return f"{100 * balanced_accuracy_score(shifted['label'], [each['label'] for each in answers]):.1f}"

    task, cue, measure, plain = summary.split(" | ")[:4]
    assert (task, cue, plain) == ("| Small (`small`)", "a word", score("erm", "mixture"))
    assert f"| {measure} | {plain} |" in page
    (line,) = (line for line in page.splitlines() if line.startswith("| MoS, `argmin` |"))
    assert line.endswith(f"| {score('mos', 'argmin')} |")


def test_a_run_that_is_unfinished_or_older_than_the_clone_is_refused(project, clone):
    def assert_refused(reason):
        with pytest.raises(SystemExit, match=reason):
            write_results.main([project.root])
        assert [(clone / f"docs/{name}.md").read_text() for name in ("results", "results-by-seed")] == [SUMMARY, PAGE]

    project.forget("report")
    assert_refused("report is out of date")
    (clone / "src").mkdir()
    (clone / "src/new.py").touch()
    assert_refused("new.py is not today's")
    (clone / "data/tasks/tiny.yaml").write_text("description: Edited.")
    assert_refused("tiny.yaml is not today's")
    (clone / "presets/small.yaml").write_text(json.dumps(project.read("params.yaml") | {"budget": 3}))
    assert_refused("none of today's presets")


def test_the_figures_for_hate_speech_on_rows_that_can_be_counted():
    test = pd.DataFrame(
        {
            "label": ["hateful"] * 3 + ["non-hateful"] * 4,
            "named": [True, False, False, True, True, False, False],
            "score": [5, 3, 1, 4, 0, -1, -2],  # at 70% recall, the threshold lies between 1 and 3
        }
    )
    assert list(on_test(test).values()) == [0.5, 1, 0.5, 0]
    check = pd.DataFrame(
        {
            "label": ["hateful"] * 3 + ["non-hateful"] * 2,
            "target": ["a", "a", "b", "a", ""],
            "functionality": ["slur_h"] * 3 + ["ident_pos_nh", "profanity_nh"],
            "score": [2, -1, 1, 0, 9],
        }
    )
    assert list(on_hatecheck(check).values()) == pytest.approx([2 / 3, 0.5, 1])
