"""A text and its repeats count once, in every test of an audit. The rows are synthetic."""

import numpy as np
import pandas as pd
import pytest
from simulated import LABELS, answered, rows, weighing

import pessimix

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
COPIES = {"exactly": "{text}", "nearly": "{text} #{number}"}
PLANTED = weighing(planted=3)


def copied(table, form, times=10):
    texts = [form.format(text=text, number=number) for number in range(times) for text in table["text"]]
    return pd.concat([table] * times).assign(text=texts)


def by_chance(seed):
    generator = np.random.default_rng(seed)
    texts = [" ".join(f"w{word}" for word in generator.choice(60, 8)) for _ in range(300)]
    return pd.DataFrame({"text": texts} | {name: generator.choice(LABELS, 300) for name in ("label", "answer")})


@pytest.mark.parametrize("form", COPIES.values(), ids=COPIES)
def test_random_answers_ten_times_over_show_no_reliance(form):
    flagged = 0
    for seed in range(6):
        iid, ood = (copied(by_chance(seed + shift), form) for shift in (0, 100))
        found = pessimix.audit(predictions="answer", iid=iid, ood=ood, text="text")
        assert found.summary.inconclusive > 30 and not found.shortcuts
        flagged += bool(found.summary.proved)
    assert flagged <= 1


@pytest.mark.parametrize("form", COPIES.values(), ids=COPIES)
def test_repeats_change_no_p_value_and_no_interval(form):
    def tests(iid, ood):
        (cue,) = pessimix.audit(predictions="answer", iid=iid, ood=ood, text="text", cues=["planted"]).cues
        return [
            figure for test in (cue.reliance, cue.spuriousness) for figure in (np.log(test.p_value), *test.interval)
        ]

    iid = answered(rows(400, 0, {"planted": (0.1, 0.5), "other": (0.5, 0.5)}), PLANTED)
    ood = answered(rows(400, 1, {"planted": (0.3, 0.3), "other": (0.5, 0.5)}), PLANTED)
    once = tests(iid, ood)
    assert tests(copied(iid, form), copied(ood, form, 3)) == pytest.approx(once, rel=0.03)
    spam = copied(iid[iid["text"].str.contains("planted")][:1], form, 1000)
    assert tests(pd.concat([iid, spam]), ood) == pytest.approx(once, rel=0.03)


def test_a_text_in_both_files_counts_once():
    table = answered(rows(600, 0, {"planted": (0.2, 0.2)}), PLANTED)
    alone, twice = (
        pessimix.audit(predictions="answer", iid=table, ood=ood, text="text", cues=["planted"]).cues[0].reliance
        for ood in (None, table)
    )
    assert twice.interval == pytest.approx(alone.interval)


@pytest.mark.parametrize("form", COPIES.values(), ids=COPIES)
def test_a_probe_takes_one_row_of_each_text(form):
    table = rows(25, 0, {"planted": (0.3, 0.3), "other": (0.5, 0.5)})
    held = table["text"].str.contains("planted").sum()
    (cue,) = pessimix.audit(
        PLANTED, iid=copied(table, form), text="text", labels=LABELS, cues=["planted"], probed=0
    ).cues
    assert held < 10 and {kind: probe.rows for kind, probe in cue.probes.items()} == {"insert": 25 - held}


def test_a_probe_takes_one_row_of_each_cluster_and_two_clusters_are_refused():
    def audit(clusters):
        table = rows(300, 0, {"planted": (0.3, 0.3)}).assign(source=np.arange(300) % clusters)
        return pessimix.audit(
            PLANTED, iid=table, text="text", labels=LABELS, cues=["planted"], probed=0, cluster="source"
        )

    assert [probe.rows for probe in audit(12).cues[0].probes.values()] == [12, 12]
    with pytest.raises(pessimix.PessimixError, match="too few clusters to test anything: 2,"):
        audit(2)
