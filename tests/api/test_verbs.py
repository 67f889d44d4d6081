"""The Python calls, on tables in memory."""

import inspect
import json
import subprocess
import sys

import datasets
import numpy as np
import pandas as pd
import pytest
import typer
from sklearn import metrics

import pessimix
from pessimix.cli import app

WORDS = {3: "good", 7: "bad", 10: "cat"}


def reviews(rows, seed):
    """Synthetic reviews with whole numbers as labels, and an index that repeats."""
    generator = np.random.default_rng(seed)
    stars = generator.choice(list(WORDS), rows)
    filler = generator.choice(["the", "a", "film", "dog", "is", "was", "very"], (rows, 7))
    texts = [" ".join([WORDS[number], *words]) for number, words in zip(stars, filler, strict=True)]
    noisy = np.where(generator.random(rows) < 0.2, generator.permutation(stars), stars)
    return pd.DataFrame({"Review": texts, "stars": noisy}, index=np.arange(rows) // 2)


@pytest.fixture(scope="module")
def model(encoder_folder):
    settings = {"encoder": encoder_folder, "lr": 0.005, "epochs": 6, "batch_size": 16, "experts": 2}
    return pessimix.train(reviews(500, 0), text="review", label="stars", **settings)


def test_a_table_a_dataset_and_a_list_give_the_same_answers(model):
    table = reviews(20, 1)
    answers, probabilities = model.predict(table["Review"].tolist()), model.predict_proba(table)
    assert model.predict(table) == model.predict(datasets.Dataset.from_pandas(table)) == answers
    assert model.predict(table.rename(columns={"Review": 0}), text=0) == answers
    assert probabilities.tolist() == [[answer["scores"][label] for label in model.labels] for answer in answers]
    assert model.predict_proba([]).shape == (0, 3)


def test_evaluate_gives_scikit_learns_figures_and_writes_them(model, tmp_path):
    table = reviews(200, 2)
    gold, probabilities = table["stars"].astype(str), model.predict_proba(table, "argmin")
    result = pessimix.evaluate(model, table)
    found, said = result.rules["argmin"], np.array(model.labels)[probabilities.argmax(-1)]
    assert 0.7 < found.accuracy == metrics.accuracy_score(gold, said) < 1
    assert found.auc == pytest.approx(metrics.roc_auc_score(gold, probabilities, multi_class="ovr"), abs=1e-3)
    assert f"{100 * found.accuracy:.1f}" in repr(result) and "<table" in result._repr_html_()
    result.write(tmp_path)
    assert json.loads((tmp_path / "evaluation.json").read_text())["rules"]["argmin"]["accuracy"] == found.accuracy


def test_a_datasets_class_numbers_are_read_as_their_names(model):
    table = reviews(50, 3)
    dataset = datasets.Dataset.from_pandas(table.astype(str), preserve_index=False).class_encode_column("stars")
    assert set(dataset["stars"]) == {0, 1, 2}
    assert pessimix.evaluate(model, dataset) == pessimix.evaluate(model, table)


def test_an_audit_prints_writes_and_leaves_the_model_as_it_was(model, tmp_path, capsys):
    found = pessimix.audit(model, iid=reviews(600, 4), examples=20)
    assert capsys.readouterr().out == ""
    assert ("“good”", "3") in {(finding.description, finding.label) for finding in found.with_verdict("relied on")}
    assert "relies on" in repr(found) and "“good”" in found._repr_html_()
    assert all(parameter.requires_grad for parameter in model.network.parameters())
    for _ in range(2):
        found.write(tmp_path)
    assert pessimix.Audit.read(tmp_path).patterns == found.patterns
    (tmp_path / "notes.txt").write_text("mine")
    found.write(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_an_audit_of_texts_that_the_model_cannot_read_is_refused(model):
    thai = pd.DataFrame({"review": [f"อาหารอร่อยมาก{'ๆ' * number}" for number in range(40)], "stars": [3, 7] * 20})
    with pytest.raises(pessimix.PessimixError, match="multilingual"):
        pessimix.audit(model, iid=thai)


def test_a_trained_model_keeps_its_columns_and_says_what_it_is(model, tmp_path):
    model.write(tmp_path)
    assert pessimix.evaluate(tmp_path, reviews(30, 5)) == pessimix.evaluate(model, reviews(30, 5))
    assert "review into 10, 3, 7" in repr(model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="stars"), 'no column "stars".* with `label`'),
        (lambda table: table.assign(stars=[3, pd.NA, 7]), "row 0, has no label"),
        (lambda table: table.assign(stars=4), "lacks: 4.* with `map`"),
        (lambda table: table.assign(Review=[["a", "b"]] * 3), "found a list"),
        (lambda table: table[:0], "no rows"),
        (lambda table: "reviews.csv", "must be a pandas DataFrame"),
    ],
)
def test_a_mistake_names_an_argument_and_no_flag(model, change, message):
    with pytest.raises(pessimix.PessimixError, match=message) as error:
        pessimix.evaluate(model, change(reviews(3, 6)))
    assert "--" not in str(error.value)


def test_a_warning_can_be_caught(model):
    with pytest.warns(pessimix.PessimixWarning, match="1 of 2 rows were cut"):
        pessimix.evaluate(model, pd.DataFrame({"review": ["good", "bad " * 200], "stars": [3, 7]}))


@pytest.mark.parametrize("verb", ["train", "threshold", "evaluate", "audit", "fix", "compare"])
def test_each_flag_is_a_keyword_with_the_same_default(verb):
    keywords = inspect.signature(getattr(pessimix, verb)).parameters
    about_files = {"out", "overwrite", "json", "fail_on", "fail_on_regression"}
    for flag in typer.main.get_command(app).commands[verb].params:
        name = flag.opts[0].removeprefix("--").replace("-", "_")
        if flag.opts[0].startswith("--") and name not in about_files and flag.rich_help_panel != "Reading the file":
            assert flag.required or str(keywords[name].default) == str(flag.default), name


def test_warnings_are_still_shown_once_the_data_has_been_validated(tmp_path):
    reviews(9, 0).to_csv(tmp_path / "rows.csv")
    code = """
import pandas as pd
from pessimix.api.training_sets import training_sets
table = pd.read_csv("rows.csv")
training_sets(pd.concat([table, table]), None, ["review"], "stars", 0)
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "PessimixWarning: The table: the same text stands in another row" in done.stderr


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, pessimix; sys.exit(bool({'torch', 'pandas', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
