"""What reaches MLflow, whose model a name is, and what is said when the store fails."""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import tiny
from mlflow.entities.model_registry.model_version_search import ModelVersionSearch
from mlflow.environment_variables import MLFLOW_HTTP_REQUEST_TIMEOUT
from mlflow.store.entities import PagedList

import pessimix
from pessimix import installation
from pessimix.files import write_json
from pessimix.tracking import models
from pessimix.tracking.descriptions import run_name
from pessimix.tracking.live import tracked_training
from pessimix.tracking.project import ID_FILE
from pessimix.tracking.publishing import DESCRIPTION, FinishedRun, Report, publish
from pessimix.tracking.registry import SavedModel
from pessimix.tracking.store import SUMMARY, Experiment

MODEL = Path(__file__).parents[1] / "fixtures/trained-v1"
LOG_MODEL = models.log_model
RECORD = {"task": "train", "name": "erm", "fingerprint": "abc", "params": {"seed": 0}, "data": {}}
OUTCOME = {"dev": {"accuracy": 0.5}, "epoch": 1, "steps": 2, "history": []}


@pytest.fixture(scope="module")
def empty_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    mlflow.MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture(autouse=True)
def enter(tmp_path, monkeypatch, empty_database):
    """A function that goes to a project, which it makes. The test starts in "ours"."""

    def register_without_files(run_id, folder, task, name):
        return str(mlflow.MlflowClient().create_model_version(name, str(folder), run_id).version)

    def enter(name):
        (tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / name)
        for file in ("report.html", "metrics.json"):
            write_json(Path("reports", file), name)
        return tmp_path / name

    for variable in ("MLFLOW_EXPERIMENT_NAME", "DVC_ROOT", "DVC_EXP_BASELINE_REV", "GITHUB_EVENT_NAME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(models, "log_model", register_without_files)  # the real one takes seconds
    shutil.copy(empty_database, enter("ours"))
    return enter


@pytest.fixture
def shared_store(tmp_path, monkeypatch, empty_database):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{shutil.copy(empty_database, tmp_path)}")


def saved(content):
    write_json(Path(content, "weights.json"), content)
    return SavedModel("abc", Path(content).resolve())


def finish(exported="a", recommended="a", task="train", record=RECORD | OUTCOME, **options):
    shipped = saved(exported), recommended and saved(recommended)
    publish(task, [FinishedRun(record)], Report(Path("reports"), {"tasks": len(task)}, "Ship."), *shipped, **options)


def served(name="train"):
    """The model under the alias, and every version's in order."""
    client = Experiment("train").client
    versions = sorted(client.search_model_versions(f"name = '{name}'"), key=lambda found: int(found.version))
    alias = client.get_registered_model(name).aliases.get("recommended")
    sources = [Path(found.source).name for found in versions]
    return alias and sources[int(alias) - 1], sources


def test_the_exported_model_is_the_newest_and_the_recommended_one_has_the_alias():
    for _ in range(2):
        finish("a", "b")
        assert served() == ("b", ["b", "a"])
    finish("c", None)
    assert served() == ("b", ["b", "a", "c"])
    finish("a", "a")
    assert served() == ("a", ["b", "a", "c", "a"])
    assert not Path(ID_FILE).exists()


def test_the_chosen_run_has_its_curve_its_page_a_description_and_its_figures_first():
    def choose(key, words, keys="ab"):
        metrics = {"argmin": {"auc": 0.5}, SUMMARY: {"largest loss": 0.2}}
        runs = [
            FinishedRun(record | {"fingerprint": it}, metrics, {"roles": "mos" + ", chosen" * (it == key)})
            for it in keys
        ]
        model = saved("weights")._replace(run=key, description=words)
        publish("train", runs, Report(Path("reports"), {}, words), model, model)
        return [experiment.find(it)[0] for it in "ab"]

    record, experiment = RECORD | OUTCOME | {"history": [{"step": 3, "loss": 0.25}]}, Experiment("train")
    client = experiment.client
    with tracked_training(RECORD | {"fingerprint": "a"}):
        pass  # as a subtraction, which draws no curve of its own
    chosen, other = choose("a", "Do not ship yet.")
    assert (chosen.info.run_name, other.info.run_name) == ("chosen: erm", "erm")
    assert (chosen.data.metrics["curve/loss"], min(chosen.data.metrics)) == (0.25, "_summary/largest loss")
    assert [file.path for file in client.list_artifacts(chosen.info.run_id)] == ["report.html"]
    assert chosen.data.tags[DESCRIPTION] == client.get_model_version("train", "1").description == "Do not ship yet."
    assert "models:/train@recommended" in client.get_registered_model("train").description

    earlier, chosen = choose("b", "Ship it.")
    assert next(iter(client.get_run(chosen.info.run_id).data.metrics)) == "_summary/largest loss"
    assert (earlier.info.run_name, earlier.data.tags[DESCRIPTION]) == ("erm", "")
    assert chosen.data.tags[DESCRIPTION] == client.get_model_version("train", "1").description == "Ship it."

    client.update_model_version("train", "1", "Signed by Kim.")
    client.set_tag(chosen.info.run_id, DESCRIPTION, "Ship it. Kim agrees.")
    assert choose("b", "Ship.")[1].data.tags[DESCRIPTION] == "Ship it. Kim agrees."
    assert client.get_model_version("train", "1").description == "Signed by Kim."

    gone = choose("a", "Ship.", keys="a")[1]  # the pipeline no longer has it
    assert (gone.info.run_name, gone.data.tags["roles"]) == ("erm", "mos")


def test_runs_names_differ_in_their_first_characters():
    sweep = [f"mos K={experts} α={alpha}" for experts in (5, 10, 15) for alpha in (0, 0.5, 1)]
    names = [f"{each} seed={seed}" for each in (*sweep, "erm", "eiil", f"fixed {sweep[0]}") for seed in (0, 1, 10)]
    assert len({run_name(name)[:12] for name in names}) == len(names)


@pytest.mark.parametrize(("variable", "value"), [("DVC_EXP_BASELINE_REV", "0"), ("GITHUB_EVENT_NAME", "pull_request")])
def test_a_trial_never_moves_the_alias(monkeypatch, variable, value):
    finish("a", "a")
    monkeypatch.setenv(variable, value)
    finish("b", "b")
    assert served() == ("a", ["a", "b"])


def test_a_name_stays_with_the_project_that_took_it_and_with_its_clones(enter, shared_store, capsys):
    finish("a", "a")
    our_id = Path(ID_FILE).read_text()
    enter("theirs")
    finish("b", "b")
    assert served() == ("a", ["a"])
    assert "Set export.registered_name" in capsys.readouterr().err
    finish("b", "b", name="main.spam.train")
    assert served("main.spam.train") == ("b", ["b"])

    (enter("our clone") / ID_FILE).write_text(our_id.replace("\n", "\r\n"))
    finish("c", "c")
    assert served() == ("c", ["a", "c"])


def test_a_name_that_no_project_has_marked_is_taken_only_as_the_warning_says(shared_store, capsys):
    client = Experiment("train").client
    client.create_registered_model("train")
    finish()
    assert served() == (None, [])
    key, _, value = capsys.readouterr().err.partition("give it the tag ")[2].split()[:3]
    client.set_registered_model_tag("train", key, value)
    finish()
    assert served() == ("a", ["a"])


def test_a_registry_that_searches_as_unity_catalog_does(monkeypatch):
    search, set_tag = mlflow.MlflowClient.search_model_versions, mlflow.MlflowClient.set_model_version_tag

    def oldest_first_in_pages_of_one(client, filter_string, page_token=None):  # it takes no `order_by`
        assert filter_string == "name = 'train'"
        page = search(client, filter_string, 1, ["version_number ASC"], page_token)
        return PagedList([ModelVersionSearch(found.name, found.version, 0) for found in page], page.token)

    def set_plain_tag(client, name, version, key, value):
        assert set(key).isdisjoint(".,-=/:")
        set_tag(client, name, version, key, value)

    with monkeypatch.context() as patch:
        patch.setattr(mlflow.MlflowClient, "search_model_versions", oldest_first_in_pages_of_one)
        patch.setattr(mlflow.MlflowClient, "set_model_version_tag", set_plain_tag)
        for _ in range(2):
            finish("a", "b")
    assert served() == ("b", ["b", "a"])


@pytest.mark.parametrize("uri", ["", "sqlite:///mlflow.db"])
def test_an_experiment_in_a_temporary_copy_leaves_its_runs_and_files_in_the_project(enter, monkeypatch, uri):
    project, copy = Path.cwd(), enter("copy")
    with monkeypatch.context() as patch:
        for variable, value in {"DVC_ROOT": project, "DVC_EXP_BASELINE_REV": 0, "MLFLOW_TRACKING_URI": uri}.items():
            patch.setenv(variable, str(value))
        finish()
    enter("ours")
    shutil.rmtree(copy)
    experiment = Experiment("train")
    runs = {run.info.run_name: run.info.run_id for run in experiment.client.search_runs([experiment.id])}
    assert runs.keys() == {"chosen: erm", "report"}
    assert "report.html" in [file.path for file in experiment.client.list_artifacts(runs["report"])]


def test_a_run_of_two_trainings_has_both_curves_its_own_times_and_the_params_learned_on_the_way():
    with tracked_training(RECORD) as history:
        for _ in range(2):
            tiny.trainer(32, settings={"epochs": 2}).erm()
    experiment = Experiment("train")
    (live,) = experiment.find("abc")
    finish(record=RECORD | OUTCOME | {"params": {"seed": 0, "remedy": "scramble"}, "history": history})
    (run,) = experiment.find("abc")
    curve = experiment.client.get_metric_history(run.info.run_id, "curve/loss")
    assert [point.step for point in curve] == [2, 4, 6, 8]
    assert [point.value for point in curve] == [point["loss"] for point in history]
    assert run.info.start_time <= curve[0].timestamp <= curve[-1].timestamp <= run.info.end_time == live.info.end_time
    assert run.data.params == {"seed": "0", "remedy": "scramble"}


@pytest.mark.parametrize(
    ("revision", "advice"),
    [("ffffffffffff", "a newer release. Run `pip install --upgrade mlflow`"), ("451aebb31d03", "`mlflow db upgrade`")],
)
def test_a_database_of_another_release_is_named_with_its_cure(capsys, revision, advice):
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = ?", [revision])
    finish()
    assert advice in capsys.readouterr().err


def test_mlflows_error_is_a_warning_and_ours_is_not_blamed_on_it(capsys):
    finish(name="a/b")
    assert "MLflow failed (MlflowException" in capsys.readouterr().err
    shutil.rmtree("reports")
    with pytest.raises(FileNotFoundError):
        finish()
    assert "MLflow" not in capsys.readouterr().err


def test_every_task_goes_to_the_experiment_that_the_environment_names(monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "/Users/me/shortcuts")
    for task in ("b", "cc"):
        finish(task=task)
    client = Experiment("b").client
    runs = client.search_runs(
        client.get_experiment_by_name("/Users/me/shortcuts").experiment_id, "tags.roles = 'report'"
    )
    assert {run.data.tags["task"]: run.data.metrics["tasks"] for run in runs} == {"b": 1, "cc": 2}


def test_a_logged_model_answers_as_the_saved_one_needs_no_local_path_and_has_time_to_upload(monkeypatch):
    timeouts, model = [], SavedModel("abc", MODEL)
    monkeypatch.setattr(installation, "requirement", lambda: "pessimix @ file:///home/me/pessimix")
    monkeypatch.setattr(
        models, "log_model", lambda *given: timeouts.append(MLFLOW_HTTP_REQUEST_TIMEOUT.get()) or LOG_MODEL(*given)
    )
    publish(
        "train", [FinishedRun(RECORD | OUTCOME)], Report(Path("reports"), {}, ""), model, model, name="main.spam.train"
    )
    assert timeouts[0] >= 600 > MLFLOW_HTTP_REQUEST_TIMEOUT.get()

    with Experiment("train").uploading():
        logged = Path(mlflow.artifacts.download_artifacts("models:/main.spam.train@recommended", dst_path="logged"))
    requirements = (logged / "requirements.txt").read_text()
    assert "file:" not in requirements
    assert "transformers" in requirements
    assert (logged / "code/pessimix/__init__.py").is_file()

    monkeypatch.setattr(sys, "path", list(sys.path))  # to which loading adds the model's code
    loaded, ours = mlflow.pyfunc.load_model(str(logged)), pessimix.load(MODEL)
    rows = pd.DataFrame([["a cup", "null"], ["not a cup", "a cup"]], columns=ours.manifest.text_columns)
    assert loaded.predict(rows) == ours.predict(rows)
    assert loaded.predict(rows, params={"rule": "argmin"}) == ours.predict(rows, rule="argmin") != ours.predict(rows)
