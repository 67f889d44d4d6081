"""Auditing rows that have several labels."""

import pandas as pd
import pytest
import tiny
import torch
from simulated import moods, scoring
from transformers import AutoModelForSequenceClassification

import pessimix
from pessimix.shortcuts.findings import Findings

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
IID, OOD = moods(1200, 0, 3), moods(600, 1, 3, planted=(0.3, 0.3))
NAMES = ["mood0", "mood1", "mood2"]


def flagged(found):
    return {(finding.title, finding.answer) for finding in found.all if finding.relied_on}


def test_a_word_is_named_for_the_label_that_it_raises_and_the_model_is_asked_once(tmp_path):
    asked, model = [], scoring(3, planted=(0, 6))
    cues = {"mine": ["filler1", "planted"], "idle": ["filler2"]}
    found = pessimix.audit(lambda texts: asked.extend(texts) or model(texts), iid=IID, ood=OOD, text="text", cues=cues)
    assert len(asked) == len(set(asked)) <= 4 * 1800
    assert {label for title, label in flagged(found) if title in ("planted", "mine")} == {"mood0"}
    assert {(f"means{number}", f"mood{number}") for number in range(3)} <= flagged(found)
    assert [(cue.name, cue.relied_on) for cue in found.cues] == [("mine", True), ("idle", False)]
    assert [word.name for word in found.cues[0].words if word.relied_on] == ["planted"]
    assert found.summary.labels[0].name == found.shortcuts[0].label == "mood0"
    assert found.summary.labels[0].rows == sum(labels == ["mood0"] for labels in IID["label"])
    found.write(tmp_path)
    assert Findings.read(tmp_path).summary == found.summary
    assert "weight" in pessimix.repair(IID, text="text", label="label", cues=tmp_path / "cues.yaml")


def test_columns_of_answers_show_a_word_that_hides_one_label_and_one_that_raises_two(run, tmp_path):
    table = pd.DataFrame({name: [name in labels for labels in IID["label"]] for name in NAMES})
    hides, raises = (IID["text"].str.contains(f"{word} ") for word in ("filler3", "filler4"))
    said = table.assign(mood0=table["mood0"] & ~hides, mood1=table["mood1"] | raises, mood2=table["mood2"] | raises)
    pd.concat([IID["text"], table, said.add_prefix("said ")], axis=1).to_csv(tmp_path / "rows.csv", index=False)
    flags = [word for name in NAMES for word in ("--label", name, "--predictions", f"said {name}")]
    run("audit", "--iid", tmp_path / "rows.csv", "--text", "text", *flags, "--out", tmp_path / "out")
    found = Findings.read(tmp_path / "out")
    assert flagged(found) == {("filler3", "not mood0"), ("filler4", "mood1"), ("filler4", "mood2")}
    assert {finding.label for finding in found.all} <= set(NAMES)


def test_a_faint_rise_in_another_labels_score_is_no_finding_unless_it_changes_the_answers():
    def model(texts):
        has = pd.Series(texts).str.contains("planted")
        return pd.DataFrame({"mood0": 0.1 + 0.8 * has, "mood1": 0.1 + 0.1 * has, "mood2": 0.45 + 0.1 * has})

    found = pessimix.audit(model, iid=IID[:400], text="text", cues={"planted": ["planted"]}, scan_rows=0, probed=1)
    assert {cue.label for cue in found.cues if cue.relied_on} == {"mood0", "mood2"}


def test_a_source_is_named_for_its_own_label_first_though_the_other_source_raises_the_rest():
    table = IID.assign(source=IID["text"].str.contains("planted").map({True: "a", False: "b"}))
    found = pessimix.audit(
        scoring(3, planted=(0, 6)),
        iid=table,
        text="text",
        cues={"source": {"column": "source"}},
        probe_rows=0,
        scan_rows=0,
    )
    assert (found.cues[0].label, found.cues[0].verdict) == ("mood0", "relied on")


def test_the_false_discovery_rate_holds_over_all_the_labels():
    """The model guesses. If each of the 12 labels had 5% to itself, about half of the audits would find something."""
    table, options = moods(400, 0, 12), {"text": "text", "scan_rows": 0, "probed": 3}
    audits = [pessimix.audit(scoring(12, seed, fair=0), iid=table, **options) for seed in range(15)]
    assert sum(any(finding.relied_on or finding.too_weak for finding in each.all) for each in audits) <= 2


def test_a_network_is_searched_under_each_label_and_its_answers_are_kept(tmp_path):
    torch.manual_seed(0)
    config = tiny.config(id2label=dict(enumerate(NAMES)), problem_type="multi_label_classification")
    model = AutoModelForSequenceClassification.from_config(config), tiny.tokenizer()
    options = {"iid": IID[:60], "text": "text", "examples": 9, "probed": 1, "probe_rows": 10, "scan_rows": 0}
    first, again = (pessimix.audit(model, **options, cache=tmp_path, beside={"twin": model}) for _ in range(2))
    assert first.summary == again.summary and first.summary.requests is None
    assert (first.summary.examples, first.summary.iid.rows) == (9, 51)
    assert first.summary.iid.accuracy["twin"] == first.summary.iid.accuracy["mixture"]


def test_yes_no_columns_of_the_model_s_own_answers_are_no_suspects():
    texts = IID["text"].tolist()
    scores = scoring(3, planted=(0, 6))(texts).set_axis(texts)
    table = IID.join(scores.set_axis(IID.index).add_prefix("said ") > 0.5)
    found = pessimix.audit(lambda asked: scores.loc[asked], iid=table, text="text", probe_rows=0)
    assert "column" not in [finding.kind for finding in found.suspects]
    assert ("planted", "mood0") in {(it.title, it.label) for it in found.with_verdict("relied on")}
