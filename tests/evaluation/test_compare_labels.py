"""Comparing two models on rows with several labels. The rows are synthetic."""

import json

import numpy as np
import pandas as pd
import pytest
from gate_scenarios import EQUAL_ON_MANY, RUINED_ON_ONE
from scipy.special import expit

import pessimix
from pessimix import PessimixError

LABELS = ["insult", "spam", "threat", "rare"]
GENERATOR = np.random.default_rng(0)
MARKS = GENERATOR.random((600, 4)) < [0.3, 0.2, 0.15, 0.004]
ODDS = np.where(MARKS, 2, -3) + GENERATOR.normal(size=MARKS.shape)
TABLE = pd.DataFrame(1 * MARKS, columns=LABELS).assign(text=list(map(str, range(600))), site=["a", "b"] * 300)
LISTS = TABLE[["text", "site"]].assign(tags=[list(np.compress(row, LABELS)) for row in MARKS])


def model(shifts=0, asked=None, labels=LABELS):
    def scores(texts):
        asked is None or asked.extend(texts)
        return pd.DataFrame(expit(ODDS + shifts)[list(map(int, texts))], columns=labels)

    return scores


def test_each_label_has_the_figures_of_its_own_comparison_and_the_worst_comes_first(tmp_path):
    asked, shifts = [], np.array([-1.5, 0, -2.5, 0])
    found = pessimix.compare(model(asked=asked), model(shifts, asked), TABLE, text="text", label=LABELS, group="site")
    assert len(asked) == 2 * 600
    assert found.tasks[:2] == ["threat", "insult"] and {each.task for each in found.regressions} == {"threat", "insult"}
    caught = [(odds[MARKS[:, 2], 2] > 0).mean() for odds in (ODDS, ODDS + shifts)]
    threats = next(each for each in found.slices if (each.kind, each.label) == ("all", "threat"))
    assert [threats.accuracy.before, threats.accuracy.after] == pytest.approx(caught)
    said = " ".join(repr(found).split())
    assert said.startswith("Do not ship yet") and "For the label “threat”, more missed cases" in said[:120]
    assert "2 of the 4 labels are clearly worse: “threat”, “insult”." in said and "are missed: “rare”." in said

    found.write(tmp_path)
    changed = list(map(json.loads, (tmp_path / "changed.jsonl").read_text().splitlines()))
    flipped = np.argwhere((ODDS > 0) != (ODDS + shifts > 0))
    assert {(row["row"], row["task"]) for row in changed} == {(row, LABELS[place]) for row, place in flipped}
    from_lists = pessimix.compare(model(), model(shifts), LISTS, text="text", label="tags", group="site")
    assert from_lists.regressions == found.regressions


def test_a_label_that_one_file_lacks_can_still_draw_false_alarms_there():
    tables = {"all": LISTS, "calm": LISTS[~MARKS[:, 2]]}
    after = model([0, 0, 3, 0], labels=["insult", "spam", "LABEL_2", "rare"])
    found = pessimix.compare(
        model(), lambda texts: after(texts).to_numpy(), tables, text="text", label="tags", labels=LABELS
    )
    calm = next(each for each in found.regressions if each.set == "calm" and each.label)
    assert (calm.task, calm.label, calm.flagged_as) == ("threat", "not threat", "threat")


def test_a_positive_class_is_refused():
    with pytest.raises(PessimixError, match="its own positive class"):
        pessimix.compare(model(), model(), TABLE, text="text", label=LABELS, positive="spam")


def test_equal_models_pass_on_28_labels_and_one_ruined_label_is_named():
    assert not any(it.compare(seed, False, 1).regressions for it in EQUAL_ON_MANY.values() for seed in range(2))
    for scenario in RUINED_ON_ONE.values():
        found = scenario.compare(0, False, 1)
        assert {each.task for each in found.regressions} == {found.tasks[0]} == {"label 10"}
