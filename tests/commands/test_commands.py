import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import pessimix
from pessimix.cli import app
from pessimix.config.cards import load_card
from pessimix.config.params import Params

ROOT = Path(__file__).parents[2]
COLUMNS = ["--text", "review", "--label", "stars"]
SLOW_TO_LOAD = {"torch", "transformers", "sklearn", "matplotlib", "datasets", "mlflow", "great_expectations", "dvc"}


@pytest.fixture(scope="module")
def training(reviews, encoder_folder):
    return ["train", str(reviews), *COLUMNS, "--encoder", str(encoder_folder), "--lr", "0.01"]


@pytest.fixture(scope="module")
def model(training, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    app([*training, "--experts", "3", "--epochs", "8", "--out", str(folder)], standalone_mode=False)
    return folder


def assert_refused(result, *words):
    assert (result.status, result.out) == (2, "")
    assert result.err.splitlines()[-1].startswith("Error: ")
    assert all(word in result.err for word in words), result.err


def test_validate_counts_rows_and_labels(run, reviews):
    found = json.loads(run("validate", reviews, *COLUMNS, "--json").out)
    assert (found["rows"], found["labels"]) == (300, {"high": 100, "low": 100, "none": 100})


def test_predict_answers_each_row_in_order_as_python_does(run, model, reviews):
    table = pd.read_csv(reviews, dtype=str)
    lines = run("predict", model, reviews, "--id", "id", "--rule", "argmin").out.splitlines()
    answers = list(map(json.loads, lines))
    assert [answer.pop("id") for answer in answers] == table["id"].tolist()
    assert [answer["label"] for answer in answers] == table["stars"].tolist()
    assert answers == pessimix.load(model).predict(table["review"], rule="argmin")


def test_predict_keeps_and_counts_empty_and_long_texts(run, model, tmp_path):
    (tmp_path / "new.csv").write_text(f"id,review\n1,\n2,{'cat ' * 200}\n")
    result = run("predict", model, tmp_path / "new.csv", "--details")
    assert [json.loads(line)["truncated"] for line in result.out.splitlines()] == [False, True]
    assert "1 of 2 rows were cut" in result.err
    assert "1 of 2 rows have an empty text" in result.err


def test_a_bad_last_row_stops_predict_before_any_answer(run, model, tmp_path):
    (tmp_path / "new.csv").write_text("id,review\n" + "1,good\n" * 5000 + f"2,{'x' * 100_001}\n")
    assert_refused(run("predict", model, tmp_path / "new.csv"), "row 5002", "100,000")


def test_evaluate_maps_labels_by_name(run, model, tmp_path):
    rows = ["good", "bad", "cat", "good"], ["HIGH", "other", "other", "other"]
    texts = [f"{word} the film is a very dog was" for word in rows[0]]
    pd.DataFrame({"review": texts, "stars": rows[1]}).to_csv(tmp_path / "new.csv")
    assert_refused(run("evaluate", model, tmp_path / "new.csv"), "other", "--map")
    result = run("evaluate", model, tmp_path / "new.csv", "--map", "low=other", "--map", "none=other", "--json")
    found = json.loads(result.out)
    assert (found["rows"], list(found["rules"])) == (4, ["mixture", "uniform", "argmin"])
    assert found["rules"]["mixture"]["accuracy"] == 0.75
    assert found["rules"]["mixture"]["balanced_accuracy"] == pytest.approx(5 / 6)


def test_evaluate_warns_when_swapped_labels_would_score_far_better(run, model, reviews):
    result = run("evaluate", model, reviews, "--map", "low=high", "--map", "high=low")
    assert "would be 100%" in result.err
    assert "33.3" in result.out


def test_a_baseline_trains_with_its_settings_over_frozen_layers(run, training, tmp_path):
    result = run(*training, "--method", "jtt", "--set", "repeats=2", "--frozen-layers", 1, "--out", tmp_path / "m")
    assert result.status == 0
    assert pessimix.load(tmp_path / "m").manifest.training["params"]["repeats"] == 2
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--experts", 65], ["--experts", "64"]),
        (["--method", "magic"], ["magic", "jtt"]),
        (["--lr", "nan"], ["learning_rate"]),
        (["--set", "repeats=2"], ["repeats: unknown key"]),
        (["--encoder", "no/such-encoder"], ["no/such-encoder"]),
        (["--dev", "missing.csv"], ["missing.csv"]),
    ],
)
def test_train_refuses_a_mistake_and_writes_nothing(run, reviews, tmp_path, flags, words):
    assert_refused(run("train", reviews, *COLUMNS, *flags, "--out", tmp_path / "m"), *words)
    assert not any(tmp_path.iterdir())


def test_train_replaces_only_a_model_and_only_when_told(run, training, tmp_path):
    train = [*training, "--epochs", 1, "--out", tmp_path / "m"]
    assert run(*train).status == 0
    assert_refused(run(*train, "--seed", 1), "--overwrite")
    assert run(*train, "--seed", 1, "--overwrite").status == 0
    (tmp_path / "m/tokenizer-notes.txt").write_text("mine")
    assert_refused(run(*train, "--overwrite"), "tokenizer-notes.txt")
    assert pessimix.load(tmp_path / "m").manifest.training["params"]["seed"] == 1


def modules_loaded_by(*arguments):
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from pessimix.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)
    return set(done.stdout.splitlines()[-1].split()), done


def test_help_loads_nothing_heavy():
    modules, done = modules_loaded_by("--help")
    assert "audit" in done.stdout
    assert not modules & {*SLOW_TO_LOAD, "pandas", "numpy"}


def test_commands_that_need_no_model_load_nothing_slow(reviews, tmp_path):
    audit = ["audit", "--iid", reviews, *COLUMNS, "--predictions", "stars", "--out", tmp_path / "audit"]
    for command, needed in ((audit, {"sklearn"}), (["init", tmp_path / "project"], set())):  # for the audit's scan
        modules, done = modules_loaded_by(*command)
        assert (done.returncode, modules & SLOW_TO_LOAD) == (0, needed)


@pytest.mark.parametrize("command", ["train", "predict", "evaluate"])
def test_a_wrong_column_is_reported_before_any_model_loads(command, model, reviews, tmp_path):
    rest = [reviews, "--label", "stars", "--out", tmp_path / "m"] if command == "train" else [model, reviews]
    modules, done = modules_loaded_by(command, *rest, "--text", "body")
    assert done.returncode == 2
    assert done.stderr.endswith(
        'no column "body". Its columns are id, review, stars. Name the right one with --text.\n'
    )
    assert not modules & SLOW_TO_LOAD


def test_init_writes_this_repositorys_pipeline(run, tmp_path):
    assert run("init", tmp_path / "p").status == 0
    for name in ("stages/train.py", ".github/workflows/pipeline.yml", "data/tasks/demo.yaml"):
        assert (tmp_path / "p" / name).read_bytes() == (ROOT / name).read_bytes()
    ours, hers = ((folder / "dvc.yaml").read_text().splitlines() for folder in (ROOT, tmp_path / "p"))
    assert [line for line in hers if line not in ours] == ["  - library: requirements.txt"]
    assert Params.load(tmp_path / "p/params.yaml").tasks == ["demo"]
    assert load_card(tmp_path / "p/data/tasks/example.yaml").text == ["text"]
    assert_refused(run("init", tmp_path / "p"), "not an empty folder")


@pytest.mark.parametrize(
    ("origin", "written"),
    [
        ("git+file:///home/me/pessimix@1a2b", "git+file://localhost/home/me/pessimix@1a2b"),
        ("git+https://example.com/pessimix@1a2b", "git+https://example.com/pessimix@1a2b"),
        ("file:///home/me/pessimix", "file:///home/me/pessimix"),
    ],
)
def test_init_requires_the_installed_pessimix_in_a_form_that_pip_takes(run, tmp_path, monkeypatch, origin, written):
    monkeypatch.setattr("pessimix.pipeline.project_files.requirement", lambda: f"pessimix @ {origin}")
    assert run("init", tmp_path / "p").status == 0
    assert (tmp_path / "p/requirements.txt").read_text().startswith(f"pessimix @ {written}\nmlflow==")


def test_init_fills_in_the_card_and_keeps_names_as_text(run, tmp_path):
    file = tmp_path / "2026 tickets.csv"
    file.write_bytes("body: #1;kind\nété;no\nb;yes\nc;007\nd;${x}\n".encode("cp1252"))
    flags = ["--train", file, "--text", "body: #1", "--label", "kind"]
    assert_refused(run("init", tmp_path / "p", *flags), "--encoding")
    assert not (tmp_path / "p").exists()
    assert run("init", tmp_path / "p", *flags, "--encoding", "cp1252").status == 0
    (task,) = Params.load(tmp_path / "p/params.yaml").tasks
    card = load_card(tmp_path / f"p/data/tasks/{task}.yaml")
    (source,) = card.train.sources.values()
    assert (card.text, card.labels, source.encoding) == (["body: #1"], ["${x}", "007", "no", "yes"], "cp1252")
    assert (tmp_path / "p" / source.file).read_bytes() == file.read_bytes()
