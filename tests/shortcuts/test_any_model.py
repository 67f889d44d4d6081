"""The audit of functions, estimators and columns of answers, and of the cues that a user names."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
import yaml
from simulated import LABELS, answered, rows, weighing
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from transformers import AutoModelForSequenceClassification, pipeline

import pessimix
from pessimix.config.cues import named_cues
from pessimix.cues.kinds import AnyWord
from pessimix.cues.texts import Texts
from pessimix.shortcuts.candidates import Candidate
from pessimix.shortcuts.proposers.base import Proposal
from pessimix.shortcuts.proposers.registry import PROPOSERS

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
STEADY = {"fair": (0.02, 0.4), "harmless": (0.3, 0.3), "rare": (0, 0.004)}
IID = rows(3000, 0, STEADY | {"planted": (0.03, 0.3)})
OOD = rows(2000, 1, STEADY | {"planted": (0.15, 0.15)})
MODEL = weighing(fair=5, planted=3, rare=3, unseen=3)


def audit(model=MODEL, **options):
    return pessimix.audit(model, **{"iid": IID, "text": "text", "labels": LABELS, "probed": 5} | options)


@pytest.fixture(scope="module")
def found():
    cues = {
        "group": ["planted", "rare", "harmless"],
        "new": ["unseen"],
        "safe": ["harmless"],
        "long": lambda t: len(t) > 60,
    }
    return audit(ood=OOD, cues=cues)


def test_every_kind_of_model_gives_the_same_shortcut():
    train = rows(3000, 2, STEADY | {"planted": (0.03, 0.3)})
    on_texts = make_pipeline(CountVectorizer(min_df=5), LogisticRegression()).fit(train["text"], train["label"])
    on_tables = make_pipeline(make_column_transformer((CountVectorizer(min_df=5), "text")), LinearSVC())
    kinds = {
        "column": audit(None, predictions="answer", iid=answered(IID, MODEL), ood=answered(OOD, MODEL)),
        "names": audit(lambda texts: [LABELS[label].upper() for label in MODEL(texts).argmax(1)], ood=OOD),
        "logits": audit(lambda texts: torch.tensor(MODEL(texts)).log() + 3, ood=OOD),
        "probabilities": audit(on_texts, ood=OOD),
        "estimator": audit(on_tables.fit(train[["text"]], train["label"]), ood=OOD),
    }
    for kind, result in kinds.items():
        assert [(finding.description, finding.label) for finding in result.shortcuts] == [("“planted”", "toxic")], kind
        assert result.summary.tests == ["counter-examples", "probes"][: 1 + (kind != "column")]


def test_a_hugging_face_model_in_memory_is_audited_and_left_alone():
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_config(tiny.config(id2label=dict(enumerate(LABELS)))).train()
    options, tokenizer = {"iid": IID[:60], "examples": 2, "probe_rows": 0}, tiny.tokenizer()
    results = [audit(model, tokenizer=tokenizer, **options), audit((model, tokenizer), **options)]
    assert model.training and all(parameter.requires_grad for parameter in model.parameters())
    results.append(audit(pipeline("text-classification", model=model, tokenizer=tokenizer), **options))
    assert all(result.summary == results[0].summary and "attribution" in result.summary.tests for result in results)
    with pytest.warns(pessimix.PessimixWarning, match="58 of 58 rows were longer"):
        assert audit((model, tokenizer), max_length=8, **options).summary.iid.truncated == 58


def test_a_list_is_tested_whole_and_word_by_word(found):
    group = found.cues[0]
    by_word = {word.name: word for word in group.words}
    harmless = pd.concat([answered(table, MODEL).query("label == 'fine'") for table in (IID, OOD)])
    holds = harmless["text"].str.contains("planted|rare|harmless")
    assert group.reliance.rate == pytest.approx((harmless["answer"][holds] == "toxic").mean())
    assert group.reliance.control_rate == pytest.approx((harmless["answer"][~holds] == "toxic").mean(), abs=0.01)
    assert f"on {group.reliance.rate:.0%} of the {group.reliance.counter_examples} " in group.meaning
    assert (by_word["planted"].verdict, by_word["harmless"].relied_on) == ("shortcut", False)
    assert set(by_word["planted"].evidence) >= {"counter-examples", "insert", "swap"}


def test_probes_reach_words_with_no_counter_example(found):
    rare, unseen = next(word for word in found.cues[0].words if word.name == "rare"), found.cues[1]
    for finding in (rare, unseen):
        assert (finding.reliance, finding.label, finding.verdict) == (None, "toxic", "relied on")
        assert "insert" in finding.evidence and "inserting it" in finding.meaning
    assert unseen.meaning.startswith("No row holds it")


def test_a_probe_measures_what_the_word_adds():
    def additive(texts):  # every word adds a point, and one adds twenty more
        toxic = np.array([0.01 * len(text.split()) + 0.2 * ("planted" in text) for text in texts])
        return np.column_stack([1 - toxic, toxic])

    cue = audit(additive, cues={"one": ["planted"]}, probed=0).cues[0]
    assert [(cue.probes[kind].change, cue.probes[kind].effect) for kind in ("insert", "delete")] == [(0.21, 0.2)] * 2


def test_a_harmless_word_is_cleared_and_the_counts_add_up(found):
    summary = found.summary
    (safe,) = audit(cues={"safe": ["harmless"]}, probed=0, probe_rows=1000).cues
    assert (safe.verdict, safe.cleared) == ("no evidence", True)
    assert summary.proved + summary.cleared + summary.inconclusive + summary.untestable == summary.candidates
    named = {word for cue in found.cues for word in cue.cue.phrases(0)}
    once = [finding for finding in found.all if finding.name or finding.title not in named]
    assert (summary.candidates, summary.proved) == (len(once), sum(finding.relied_on for finding in once))
    assert all(
        min(test.interval[1] for test in (f.reliance, *f.probes.values()) if test) < 0.05
        for f in found.all
        if f.cleared
    )


def test_a_named_cue_with_too_few_rows_says_how_many_it_needs():
    cue = audit(None, predictions="answer", iid=answered(IID, MODEL), cues={"rare": ["rare"]}).cues[0]
    held = IID["text"].str.contains("rare").sum()
    assert (cue.verdict, cue.rows_needed) == ("undecided", 10 * (held + 2))
    assert f"you need about {cue.rows_needed} that hold it, and there are {held}" in cue.meaning


def test_phrases_are_mined_and_twins_fold_into_the_shortest():
    table = rows(3000, 3, {"not good": (0.1, 0.1), "good not": (0.1, 0.1), "no way": (0.1, 0.1)})
    table["answer"] = np.where(table["text"].str.contains("not good|no way"), "toxic", table["label"])
    table.loc[table["text"].str.contains("not good|no way") & (table.index % 3 == 0), "label"] = "toxic"
    relied_on = audit(None, predictions="answer", iid=table).with_verdict("relied on")
    by_name = {finding.cue.short_name(): finding for finding in relied_on}
    assert "no way" not in by_name and "“no way”" in by_name["no"].twins + by_name["way"].twins
    assert set(by_name) - {"no", "way", "long_a"} == {"not good"}  # which explains the errors on both of its words


def test_a_phrase_is_no_twin_of_one_that_repeats_its_word():
    texts = [f"{text} n{number}" for number, text in enumerate(["so so", "so good", "so", "good"] * 20)]
    table = pd.DataFrame({"text": texts, "label": ["a"] * 79 + ["b"], "answer": "a"})
    found = audit(None, predictions="answer", iid=table)
    assert {finding.cue.short_name() for finding in found.patterns} == {"so", "good", "so so", "so good"}


def test_the_cues_file_has_live_shortcuts_and_commented_fair_cues(found, tmp_path):
    found.write(tmp_path)
    text = (tmp_path / "cues.yaml").read_text()
    live = named_cues(tmp_path / "cues.yaml", ["text"], Texts([["a"]]))
    assert {name: cue.words for name, cue in live.items()} == {"group": ("planted", "rare", "harmless")}
    assert "planted" in [finding.title for finding in found.symptoms_of(found.cues[0])]  # as it was mined too
    assert '# "fair": {words: ["fair"]}' in text
    listed = json.loads((tmp_path / "cues.json").read_text())
    assert [[cue[key] for key in ("name", "label", "relied_on", "shortcut")] for cue in listed[:2]] == [
        ["group", "toxic", True, True],
        ["new", "toxic", True, False],
    ]
    assert "It also edits rows" in (tmp_path / "report.html").read_text()
    audit().write(tmp_path)
    assert yaml.safe_load((tmp_path / "cues.yaml").read_text()) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": None}, "needs `labels`"),
        ({"model": lambda texts: np.zeros(len(texts)) + 0.3}, "returned the answer 0.3"),
        ({"model": lambda texts: np.ones((len(texts), 3))}, r"the shape \(\d+, 3\)"),
        ({"model": lambda texts: np.full((len(texts), 2), np.nan)}, "not a finite"),
        ({"model": 3}, "found a int"),
        ({"predictions": "answer"}, "either a model"),
        ({"model": None, "predictions": "text"}, "not among the labels"),
        ({"cluster": "template"}, "No table has"),
        ({"max_length": 9}, "with a tokenizer"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(pessimix.PessimixError, match=message):
        audit(**options)


def test_answers_under_other_names_are_mapped():
    table = answered(IID, MODEL)
    numbered = table.assign(answer=(table["answer"] == "toxic").astype(int))
    result = audit(None, predictions="answer", iid=numbered, map={0: "fine", 1: "toxic"})
    assert result.summary.iid.accuracy == {"mixture": (table["answer"] == table["label"]).mean()}


def test_the_command_audits_answers_with_no_torch_and_gates_on_the_named_cues_alone(tmp_path):
    answered(IID, MODEL).to_csv(tmp_path / "iid.csv")
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from pessimix.cli import main; main()"
    flags = (
        "audit --predictions answer --iid iid.csv --text text --label label --cues c.yaml --fail-on reliance --out a"
    )
    for cues, status in [("mine: [harmless]", 0), ("mine: [harmless, planted]", 1), ("# none", 2)]:
        (tmp_path / "c.yaml").write_text(cues)
        done = subprocess.run(
            [sys.executable, "-c", code, *flags.split()], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        assert not {"torch", "transformers"} & set(done.stdout.split())


def test_a_registered_way_to_find_candidates_is_run_and_judged(monkeypatch):
    cue = AnyWord.of(["planted", "unseen"])
    monkeypatch.setitem(PROPOSERS, "mine", lambda search: Proposal([Candidate(cue)]))
    found = audit(None, predictions="answer", iid=answered(IID[:1000], MODEL), min_rows=2000)
    assert [(finding.cue, finding.proposed_by, finding.verdict) for finding in found.patterns] == [
        (cue, ["mine"], "relied on")
    ]
