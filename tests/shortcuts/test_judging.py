"""Scoring on synthetic corpora whose predictions are simulated, so that the truth is known."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from fixed import FixedPredictor
from sklearn.metrics import f1_score, precision_score

from pessimix.config.audit import MiningSettings, ScoringSettings
from pessimix.cues.kinds import Feature, Trigger
from pessimix.data import demo
from pessimix.model.predictions import Predictions
from pessimix.report.audit_page import audit_page
from pessimix.shortcuts import judging
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.candidates import Candidate, Mined, SearchedRow
from pessimix.shortcuts.counting import Counting
from pessimix.shortcuts.findings import Finding, Findings, Presence, Reliance, Spuriousness
from pessimix.shortcuts.headline import headline
from pessimix.shortcuts.verdicts import decide, weigh_evidence

LABELS = list(demo.LABELS)
SAME = {label: label for label in LABELS}
CUES = [*demo.PLANTED_SHORTCUTS, demo.LEGITIMATE_CUE]
SETTINGS = ScoringSettings()


def judge(found, iid, ood, settings):
    return judging.judge(found, [[iid, ood] if ood else [iid]], settings, ["premise", "hypothesis"])


def mined(patterns, features=()):
    searched = SearchedRow(("p", "h"), LABELS[0], LABELS[0], [(1, 0, 1, 0.5, True)], 0.0)
    candidates = [Candidate(Trigger.of([[], text.split()], ordered=True), label, searched) for text, label in patterns]
    return Mined([*candidates, *map(Candidate, features)], [searched], "mixture", MiningSettings())


def answered(name, table, said, names=SAME):
    output = said if isinstance(said, Predictions) else np.eye(3)[[LABELS.index(label) for label in said]]
    predictor, rows = FixedPredictor(output, LABELS), np.arange(len(table))
    predictor.takes_new_texts = False
    return AnsweredSet.of(predictor, name, table, names, Counting(rows, rows, np.ones_like(rows)))


def demo_table(rows, seed, shortcuts_hold):
    return pd.DataFrame(demo.generate(rows, seed, shortcuts_hold)).set_axis(["text_a", "text_b", "label"], axis=1)


def fooled(table):
    """Follows "not" always, and the planted words on every other row."""
    predicted = table["label"].copy()
    for cue in CUES:
        follows = (table.index % 2 == 0) | (cue == demo.LEGITIMATE_CUE)
        predicted[table["text_b"].str.contains(f" {cue.word} ") & follows] = cue.label
    return predicted


TABLES = {"iid": demo_table(3000, 1, True), "ood": demo_table(3000, 2, False)}


@pytest.fixture(scope="module")
def corpora():
    return [answered(name, table, fooled(table)) for name, table in TABLES.items()]


CANDIDATES = mined([(cue.word, cue.label) for cue in CUES] + [("box", "neutral"), ("unicorn", "neutral")])


def by_word(audit):
    return {" ".join(pattern.cue.phrases(1)): pattern for pattern in audit.patterns}


def test_planted_words_are_shortcuts_and_the_fair_cue_is_only_relied_on(corpora):
    found = by_word(judge(CANDIDATES, *corpora, SETTINGS))
    assert {word: pattern.verdict for word, pattern in found.items()} == {
        **{cue.word: "shortcut" for cue in demo.PLANTED_SHORTCUTS},
        "not": "relied on",
        "box": "no evidence",
        "unicorn": "undecided",
    }
    assert found["not"].poster_shortcut  # Δ alone convicts it


def test_the_posters_scores_equal_scikit_learns(corpora):
    pattern = by_word(judge(CANDIDATES, *corpora, SETTINGS))["clearly"]
    iid, ood = (table.assign(said=fooled(table)) for table in TABLES.values())
    inside, outside = (table[table["text_b"].str.contains("clearly")] for table in (iid, ood))
    part, whole = (f1_score(table["label"], table["said"], average="macro") for table in (outside, ood))
    assert pattern.support == len(outside)
    assert pattern.generality == pytest.approx((outside["said"] == "entailment").mean())
    assert pattern.delta == pytest.approx(part - whole)
    precision = precision_score(inside["label"] == "entailment", inside["said"] == "entailment")
    assert pattern.iid_accuracy == pytest.approx(precision)


def test_without_an_ood_set_nothing_is_called_a_shortcut(corpora, tmp_path):
    audit = judge(CANDIDATES, corpora[0], None, SETTINGS)
    assert by_word(audit)["clearly"].relied_on
    assert {getattr(p, key) for p in audit.patterns for key in ("generality", "delta", "shortcut")} == {None}
    assert "Only a person" in headline(audit)[0]
    audit.write(tmp_path)
    assert Findings.read(tmp_path) == audit


def test_the_correction_counts_every_candidate_and_a_shortcut_needs_both_tests():
    def finding(relies=None, spurious=None):
        reliance = relies and Reliance(50, 0.3, 0.2, 0.1, [0, 0.2], relies)
        spuriousness = spurious and Spuriousness(4, 1, 4, [2, 8], False, spurious)
        rows = Presence(90, 50, {}, None)
        return Finding(
            cue=None, label="x", description="", iid=rows, ood=rows, reliance=reliance, spuriousness=spuriousness
        )

    def decide_all(settings):
        weigh_evidence(findings, settings)
        for each in findings:
            decide(each, 100, settings)

    findings = [finding(0.001, 0.01), finding(0.02, 0.5), finding(0.04, 0.001), finding()]
    decide_all(SETTINGS)
    assert [f.relied_on_q for f in findings] == pytest.approx([0.004, 0.04, 0.16 / 3, None])
    assert [f.verdict for f in findings] == ["shortcut", "relied on", "no evidence", "undecided"]
    decide_all(ScoringSettings(min_pull=0.2))
    assert not any(f.relied_on for f in findings)


def test_equal_triggers_merge_unless_order_counts(corpora):
    candidates = mined([("was clearly", "entailment"), ("clearly was", "entailment")])
    assert [p.found_in for p in judge(candidates, *corpora, SETTINGS).patterns] == [2]
    ordered = by_word(judge(candidates, *corpora, ScoringSettings(ordered=True)))
    assert ordered["was clearly"].support == 540
    assert ordered["clearly was"].support == 0


def blocks(name, label_map, *groups):
    """Each group is (count, second text, gold label, prediction)."""
    rows = [row for count, *row in groups for _ in range(count)]
    table = pd.DataFrame([("a b", *row[:2]) for row in rows], columns=["text_a", "text_b", "label"])
    return answered(name, table, [row[2] for row in rows], label_map)


def test_overlap_is_caught_on_a_two_class_set_where_every_row_has_it():
    yes, neutral, no = LABELS
    iid = blocks(
        "iid", SAME, (200, "b a", yes, yes), (15, "b a", no, yes), (5, "b a", no, no),
        *[(300, "c", label, label) for label in LABELS],
    )  # fmt: skip
    merged = {yes: yes, neutral: "other", no: "other"}
    ood = blocks("hans", merged, (200, "b a", yes, yes), (150, "b a", "other", yes), (50, "b a", "other", neutral))
    feature = Feature("full_overlap", low=1)
    (found,) = judge(mined([("z", yes)], [feature]), iid, ood, SETTINGS).features
    assert found.shortcut and found.spuriousness.borrowed_controls
    assert found.ood.counter_example_accuracy == {"mixture": 0.25}


def test_a_label_that_the_ood_set_lacks_is_an_error_and_cannot_be_spurious():
    yes, neutral, no = LABELS
    iid = blocks("iid", SAME, (90, "x", neutral, neutral), *[(100, "c", label, label) for label in LABELS])
    ood = blocks("ood", {yes: yes, no: no}, (50, "x", yes, neutral), (75, "c", yes, yes), (75, "c", no, no))
    audit = judge(mined([("x", neutral)]), iid, ood, SETTINGS)
    assert audit.summary.ood.accuracy == {"mixture": 0.75}
    assert (audit.patterns[0].verdict, audit.patterns[0].spuriousness) == ("relied on", None)


def test_routing_and_each_rule_are_reported_for_a_pattern():
    table = pd.DataFrame({"text_a": "a b", "text_b": ["x"] * 20 + ["c"] * 20, "label": "neutral"})
    experts = torch.tensor([[0.9, 0.09, 0.01], [0.01, 0.6, 0.39]]).log().expand(40, 2, 3)
    router = torch.tensor([[0.9, 0.1]] * 20 + [[0.1, 0.9]] * 20).log()
    corpus = answered("iid", table, Predictions(experts, router))
    corpus.shown["erm"] = np.ones(40, int)
    audit = judge(mined([("x", "entailment")]), corpus, None, SETTINGS)
    found = audit.patterns[0].iid
    assert found.router_weights == pytest.approx([0.9, 0.1])
    assert found.counter_example_accuracy == {"erm": 1, "mixture": 0, "uniform": 0, "argmin": 1}
    assert ">Plain model</th>" in audit_page(audit, "m")


def test_the_page_keeps_text_as_text_and_can_leave_the_rows_out(corpora):
    iid, ood = (
        corpora[0],
        answered("<script>", TABLES["ood"].assign(text_a="<script>secret</script>"), fooled(TABLES["ood"])),
    )
    audit = judge(mined([("clearly", "entailment"), ("<script>", "neutral")]), iid, ood, SETTINGS)
    shown, hidden = (audit_page(audit, "<script>", examples=e) for e in (True, False))
    assert "&lt;script&gt;secret" in shown and "<mark>clearly</mark>" in shown
    assert shown.count("<script>") == hidden.count("<script>") == 2  # the page's own
    assert "secret" not in hidden


def test_scoring_imports_no_model_library():
    code = (
        "import sys, pessimix.shortcuts.judging; sys.exit(bool({'captum', 'transformers', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
