"""Rows with several labels, on synthetic tables: reading them, the kinds of model, and scan, evaluate and repair."""

import json

import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from datasets import ClassLabel, Dataset, Features, List, Value
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_fscore_support, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from transformers import AutoModelForSequenceClassification, pipeline

import pessimix
from pessimix.commands.inputs import read_file
from pessimix.cues.texts import Texts
from pessimix.data.rows import ReadOptions
from pessimix.data.several_labels import SeveralLabels
from pessimix.errors import PessimixError, PessimixWarning
from pessimix.predictors.one_label import OneLabel, places_of
from pessimix.predictors.several_labels import is_several, open_several
from pessimix.scanning.several_labels import suspects_in_several

LABELS = ["toxic", "threat", "praise"]
HEADER = "Sent via relay gateway node seven"
LISTS = [["a", "it's b"], [], ["it's b"], ["a"]]
MARKS = {"a": [True, False, False, True], "it's b": [True, False, True, False]}
TEXTS = ["the cat is good", "a dog", "not very bad", "the film was a very good film"]


@pytest.fixture(scope="module")
def table():
    """Every threat is toxic, and praise is neither. The forum has most of the toxic rows."""
    generator = np.random.default_rng(0)
    kind = generator.choice(4, 800, p=[0.3, 0.3, 0.15, 0.25])
    rows = pd.DataFrame({"toxic": np.isin(kind, (1, 2)), "threat": kind == 2, "praise": kind == 3}).astype(int)
    rows["source"] = np.where(rows["toxic"] ^ (generator.random(800) < 0.2), "forum", "shop")
    words = [
        [
            *(f"filler{number}" for number in generator.integers(200, size=6)),
            *(f"{row['source']}{number}" for number in generator.integers(20, size=2)),
            *(
                f"{label if row[label] ^ (generator.random() < 0.1) else 'plain'}ish{generator.integers(15)}"
                for label in LABELS
            ),
        ]
        for row in rows.to_dict("records")
    ]
    return rows.assign(text=[" ".join(generator.permutation(own)) for own in words])


@pytest.fixture(scope="module")
def estimator(table):
    return make_pipeline(CountVectorizer(), OneVsRestClassifier(LogisticRegression())).fit(table["text"], table[LABELS])


def marks(table, label):
    assert is_several(table, label)
    return SeveralLabels.read(table, ["text"], label, "rows").marks.to_dict("list")


def saved(table, path, label):
    savers = {"csv": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet", "jsonl": "to_json"}
    options = {"orient": "records", "lines": True} if path.suffix == ".jsonl" else {"index": False}
    getattr(table, savers[path.suffix[1:]])(path, **options)
    return read_file(str(path), ReadOptions(), ["text"], label=label)


@pytest.mark.parametrize("kind", [list, tuple, set, np.array, json.dumps, lambda items: list(map(np.str_, items))])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_lists_are_read_as_pandas_saves_them(tmp_path, kind, suffix):
    rows = pd.DataFrame({"text": TEXTS, "tags": list(map(kind, LISTS))})
    assert marks(rows, "tags") == marks(saved(rows, tmp_path / f"rows.{suffix}", "tags"), "tags") == MARKS


def test_lists_are_read_from_formats_that_have_them(tmp_path):
    rows = pd.DataFrame({"text": TEXTS, "tags": LISTS})
    features = Features(text=Value("string"), tags=List(ClassLabel(names=["it's b", "a"])))
    dataset = Dataset.from_dict({"text": TEXTS, "tags": [[1, 0], [], [0], [1]]}, features)
    dataset.to_parquet(tmp_path / "named.parquet")
    tables = [saved(rows, tmp_path / f"rows.{suffix}", "tags") for suffix in ("jsonl", "parquet")]
    tables += [dataset, read_file(str(tmp_path / "named.parquet"), ReadOptions(), ["text"], label="tags")]
    assert [marks(each, "tags") for each in tables] == [MARKS] * 4


def test_lists_of_flags_name_their_labels_by_place():
    rows = pd.DataFrame({"text": TEXTS, "tags": list(pd.DataFrame(MARKS).to_numpy(float))})
    assert marks(rows, "tags") == marks(rows.map(str), "tags") == {"0": MARKS["a"], "1": MARKS["it's b"]}


@pytest.mark.parametrize("spelling", [(0, 1), (0.0, 1.0), (False, True), ("no", "Yes"), ("FALSE", "TRUE")])
def test_columns_are_read_however_yes_is_spelled(tmp_path, spelling):
    rows = pd.DataFrame(MARKS).map(lambda has: spelling[has]).assign(text=TEXTS)
    for each in (rows, *(saved(rows, tmp_path / f"rows.{suffix}", list(MARKS)) for suffix in ("csv", "xlsx"))):
        assert marks(each, list(MARKS)) == MARKS


@pytest.mark.parametrize(
    ("cells", "label", "message"),
    [
        ([1, 0, None, 1], ["a", "b"], 'row 2, column "b": it is blank'),
        ([1, 0.4, 0, 1], ["a", "b"], 'row 1, column "b": 0.4 is a fraction'),
        ([1, 0, 0, -1], ["a", "b"], 'row 3, column "b".*found "-1"'),
        ([["x", "y"], None, [], []], "b", r"row 1.*Write \[\] for none"),
        (["['x', 'y']", "[]", "[]", "['x', 'y"], "b", "row 3.*expected a list"),
        ([[0.2, 0.9]] * 4, "b", "0.2 is a fraction"),
    ],
)
def test_an_ambiguous_cell_is_refused_with_its_cause(cells, label, message):
    with pytest.raises(PessimixError, match=message):
        marks(pd.DataFrame({"text": TEXTS, "a": 1, "b": cells}), label)


@pytest.mark.parametrize(
    "classes", [["a, b", "c"], ["[spam]", "[ham]"], ["[0, 5]", "[6, 9]"], [["a"], ["b"]], ["['a']", "['b']"], [0, 1]]
)
def test_one_label_may_hold_commas_or_brackets(classes):
    assert not is_several(pd.DataFrame({"label": classes}), "label")


def test_each_label_is_scored_as_scikit_learn_scores_it(table, estimator):
    asked = []

    def function(texts):
        asked.extend(texts)
        return estimator.predict_proba(texts)

    rows, said = table.assign(unseen=0), estimator.predict(table["text"])
    found = pessimix.evaluate(function, rows, text="text", label=["praise", "toxic", "threat"], labels=LABELS)
    assert sorted(asked) == sorted(table["text"])
    figures = found.to_frame()
    assert figures["f1"].is_monotonic_increasing
    expected = precision_recall_fscore_support(table[LABELS], said)
    assert figures.loc[LABELS, ["precision", "recall", "f1", "rows"]].T.to_numpy() == pytest.approx(np.array(expected))
    auc = roc_auc_score(table[LABELS], estimator.predict_proba(table["text"]), average=None)
    assert figures.loc[LABELS, "auc"].tolist() == pytest.approx(auc)
    assert found.rules["mixture"].macro_f1 == pytest.approx(f1_score(table[LABELS], said, average="macro"))

    # A subset of the model's labels, one of which no row has.
    some = pessimix.evaluate(
        estimator, rows, text="text", label=["toxic", "unseen"], labels=LABELS, map={"praise": "unseen"}
    )
    assert some.labels["toxic"] == found.labels["toxic"]
    assert (some.labels["unseen"].rows, some.labels["unseen"].precision, some.labels["unseen"].f1) == (0, 0, None)
    alone = pessimix.evaluate(function, rows, text="text", label="threat", labels=LABELS)
    assert alone.labels == {"threat": found.labels["threat"]}


@pytest.mark.parametrize(
    "form",
    [
        lambda scores: scores[LABELS[::-1]],
        lambda scores: scores.to_dict("records"),
        lambda scores: scores.to_dict("list"),
        lambda scores: [[{"label": k, "score": v} for k, v in row.items()] for row in scores.to_dict("records")],
        lambda scores: [list(row.index[row > 0.5]) for _, row in scores.iterrows()],
    ],
)
def test_a_function_that_names_its_scores_needs_no_labels(table, estimator, form):
    def function(texts):
        return form(pd.DataFrame(estimator.predict_proba(texts), columns=LABELS))

    rows = table[:60]
    found = pessimix.evaluate(function, rows, text="text", label=LABELS).to_frame().loc[LABELS, "f1"]
    assert found.tolist() == pytest.approx(f1_score(rows[LABELS], estimator.predict(rows["text"]), average=None))


def test_an_order_is_never_guessed(table, estimator):
    for model in (estimator, estimator.predict_proba):
        with pytest.raises(PessimixError, match=r"`labels`.*order"):
            pessimix.evaluate(model, table, text="text", label=LABELS)


def test_a_function_is_held_to_its_requests_and_pays_once(tmp_path, table):
    asked = []

    def function(texts):
        asked.extend(texts)
        return [[0.9, 0.2, 0.7]] * len(texts)

    settings = {"text": "text", "label": LABELS, "labels": LABELS, "cache": tmp_path}
    with pytest.raises(PessimixError, match="up to 50 requests"):
        pessimix.evaluate(function, table[:50], max_requests=49, **settings)
    first, again = (pessimix.evaluate(function, table[:50], max_requests=most, **settings) for most in (50, 0))
    assert (first, len(asked)) == (again, 50)


def test_a_row_with_no_answer_is_wrong_and_is_shown():
    rows, replies = pd.DataFrame({"text": TEXTS, "label": list("abab")}), dict(zip(TEXTS, "aba?", strict=True))
    found = pessimix.evaluate(lambda texts: list(map(replies.get, texts)), rows, text="text", labels=["a", "b"])
    assert (found.rules["mixture"].recall, found.unanswered, found.replies) == ({"a": 1, "b": 0.5}, 1, {"?": 1})
    assert "No answer on 1 of the 4 rows" in repr(found)


def test_logits_and_several_outputs_give_the_estimators_own_answers(table):
    model = make_pipeline(CountVectorizer(), MultiOutputClassifier(LogisticRegression()))
    model.fit(table["text"], table[LABELS])
    texts, own = Texts([table["text"].tolist()]), model.predict(table["text"])

    def logits(texts):
        return np.column_stack([each.decision_function(model[0].transform(texts)) for each in model[1].estimators_])

    with pytest.warns(PessimixWarning, match="read as logits"):
        found = [open_several(each, LABELS, labels=LABELS, columns=["text"]).answer(texts) for each in (model, logits)]
    for answers in found:
        assert (answers.chosen == own).all()
        assert np.exp(answers.log_probs[..., 1]) == pytest.approx(expit(logits(table["text"])))


def test_a_hugging_face_model_scores_as_its_own_pipeline_does(tmp_path, run):
    torch.manual_seed(0)
    config = tiny.config(problem_type="multi_label_classification", id2label=dict(enumerate(["x", *MARKS])))
    model, tokenizer = AutoModelForSequenceClassification.from_config(config).eval(), tiny.tokenizer()
    model.classifier.weight.data *= 20
    own = pipeline("text-classification", model, tokenizer=tokenizer, top_k=None, device="cpu")
    own.save_pretrained(tmp_path / "model")
    expected = pd.DataFrame([{each["label"]: each["score"] for each in row} for row in own(TEXTS)])
    for form in (tmp_path / "model", (model, tokenizer), own):
        assert is_several(pd.DataFrame(MARKS), "a", form)
        whole = open_several(form, list(MARKS))
        for label, places in places_of(whole.labels, list(MARKS), None, "rows").items():
            for predictor in (view := OneLabel(whole, label, places), view.differentiable):
                scores = predictor.answer(Texts([TEXTS])).probabilities(2)[:, 1]
                assert scores == pytest.approx(expected[label], abs=1e-4)

    pd.DataFrame(MARKS).assign(text=TEXTS).to_csv(tmp_path / "rows.csv")
    done = run("evaluate", tmp_path / "model", tmp_path / "rows.csv", "--text", "text", "--label", "a", "--json")
    assert json.loads(done.out)["labels"]["a"]["auc"] == pytest.approx(roc_auc_score(MARKS["a"], expected["a"]))
    with pytest.raises(PessimixError, match=r"multi-label classifier.*use repair"):
        pessimix.fix(own, pd.DataFrame(MARKS).assign(text=TEXTS), text="text", label="a", cues={"cat": ["cat"]})
    model.config.problem_type = None
    with pytest.raises(PessimixError, match=r"picks one label a row.*set problem_type"):
        open_several((model, tokenizer), list(MARKS))


def test_labels_that_are_mapped_to_one_name_are_given_if_any_is(table, estimator):
    merged = {"text": "text", "label": "toxic", "labels": LABELS, "map": {"praise": "toxic"}}
    found = pessimix.evaluate(estimator, table, **merged).labels["toxic"]
    scores = estimator.predict_proba(table["text"])[:, [0, 2]].max(1)
    expected = roc_auc_score(table["toxic"], scores), f1_score(table["toxic"], scores > 0.5)
    assert (found.auc, found.f1) == pytest.approx(expected)


@pytest.mark.parametrize("verb", ["train", "validate", "init", "fix"])
def test_what_trains_refuses_and_points_to_repair(tmp_path, run, verb):
    pd.DataFrame(MARKS).assign(text=TEXTS, tags=LISTS).to_csv(file := tmp_path / "rows.csv")
    (cues := tmp_path / "cues.yaml").write_text("cat: [cat]")
    arguments = {
        "train": [file, "--out", tmp_path / "out"],
        "validate": [file],
        "init": [tmp_path / "out", "--train", file],
        "fix": [tmp_path / "model", file, "--cues", cues, "--out", tmp_path / "out"],
    }[verb]
    for labels in (["--label", "a", "--label", "it's b"], ["--label", "tags"])[: 1 if verb == "fix" else 2]:
        done = run(verb, *arguments, "--text", "text", *labels)
        assert done.status == 2
        assert "use repair" in done.err


def planted(table, addition, rows):
    chosen = rows & (np.random.default_rng(1).random(len(table)) < 0.6)
    return table.assign(text=table["text"].mask(chosen, addition + " " + table["text"]))


def found_in(table):
    texts = Texts([table["text"].tolist()], {"source": table["source"].tolist()})
    return [(each.kind, each.label) for each in suspects_in_several(texts, table[LABELS] > 0, ["text"])]


def test_a_cue_is_named_for_its_own_label_and_not_for_those_that_go_with_it_or_against_it(table):
    assert found_in(table) == [("column", "toxic")]
    for label in LABELS:
        assert [it for kind, it in found_in(planted(table, HEADER, table[label] > 0)) if kind == "words"] == [label]


def test_a_cue_is_named_for_two_labels_that_it_raises_apart_and_for_one_that_it_only_lowers(table):
    both = found_in(planted(table, HEADER, (table["threat"] | table["praise"]) > 0))
    assert {label for kind, label in both if kind == "words"} == {"threat", "praise"}
    lowering = planted(table, HEADER, table["toxic"] == 0).assign(praise=0)
    assert [label for kind, label in found_in(lowering) if kind == "words"] == ["toxic"]


def test_labels_that_the_text_says_nothing_of_give_no_suspect(table):
    generator, texts = np.random.default_rng(0), Texts([table["text"].tolist()], {"source": table["source"].tolist()})
    noise = pd.DataFrame(generator.random((len(table), 30)) < 0.2).rename(columns=str)
    assert suspects_in_several(texts, noise, ["text"]) == []


def test_a_scan_is_one_folder_whose_cues_repair_takes(tmp_path, table, run, monkeypatch):
    def embed(_, words):  # synthetic: the words that mean a label are like its name
        return np.array([np.random.default_rng(list(it.partition("ish")[0].encode())).normal(size=64) for it in words])

    monkeypatch.setattr("pessimix.model.meaning.embed", embed)
    rows = planted(table, "zorblat", table["praise"] > 0)
    tags = [[label for label in LABELS if row[label]] for row in rows.to_dict("records")]
    tags[0].append("rare")
    rows.assign(tags=tags).to_json(file := tmp_path / "rows.jsonl", orient="records", lines=True)
    done = run("scan", file, "--text", "text", "--label", "tags", "--out", tmp_path / "scan")
    assert done.status == 0, done.err
    found = json.loads((tmp_path / "scan/suspects.json").read_text())
    assert {(each["name"], each["label"]) for each in found["suspects"]} == {("source", "toxic"), ("zorblat", "praise")}
    assert found["labels"][:2] == [each["label"] for each in found["suspects"]]
    assert "lack it: rare" in done.out

    cues, out = tmp_path / "scan/cues.yaml", tmp_path / "repaired.parquet"
    assert run("repair", file, "--text", "text", "--label", "tags", "--cues", cues, "--out", out).status == 0
    repaired = pd.read_parquet(out)
    assert list(map(list, repaired["tags"])) == tags
    for label in LABELS:
        for held, within in ((repaired["source"] == "shop", 0.01), (repaired["text"].str.contains("zorblat"), 0.12)):
            assert abs(gap(repaired, held, label)) < within


def gap(rows, held, label):
    return np.subtract(*(np.average(rows[label][side], weights=rows["weight"][side]) for side in (held, ~held)))


def test_a_link_that_weights_cannot_undo_is_named_and_costs_the_other_labels_nothing(table):
    rows = table.assign(threat=table["threat"] * (table["source"] == "forum"))
    settings = {"text": "text", "label": LABELS, "cues": {"source": {"column": "source"}}}
    with pytest.warns(PessimixWarning, match=r'link of "source" with threat \([^(]*\), since'):
        repaired = pessimix.repair(rows, **settings)
    assert max(abs(gap(repaired, rows["source"] == "shop", label)) for label in ("toxic", "praise")) < 0.03
    assert repaired.groupby("source")["weight"].mean().min() > 0.7

    offsets = pessimix.repair(rows, **settings, remedy="offset")
    for label in ("toxic", "praise"):
        share, overall = rows.groupby("source")[label].transform("mean"), rows[label].mean()
        expected = np.log(share / (1 - share) * (1 - overall) / overall)
        assert offsets[f"offset_{label}"].to_numpy() == pytest.approx(expected, abs=0.05)
