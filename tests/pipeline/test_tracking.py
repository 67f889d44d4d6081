"""Where runs go in MLflow, what a logged model needs, and whose fault a failure is."""

from pathlib import Path

import pytest

from pessimix import installation
from pessimix.files import write_json
from pessimix.tracking import models, store
from pessimix.tracking.publishing import publish_model, publish_report
from pessimix.tracking.store import Experiment, tolerating_failure

MODEL = Path(__file__).parents[1] / "fixtures/model-v1"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("tracked")
    for name in ("report.html", "metrics.json"):
        write_json(root / "reports" / name, {})
    return root


@pytest.fixture(autouse=True)
def _in_the_project(root, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")  # MLflow sets it, and this undoes that
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME", raising=False)
    monkeypatch.setattr(store, "DATABASE", root / "mlflow.db")  # MLflow caches its stores by address


def test_mlflows_error_is_a_warning_and_ours_is_not_blamed_on_it(capsys):
    experiment = Experiment("a")
    with tolerating_failure("Go on."):
        experiment.client.get_run("0" * 32)
    assert "MLflow failed (MlflowException" in capsys.readouterr().err
    with pytest.raises(FileNotFoundError), tolerating_failure("Go on."):
        publish_report(experiment, Path("no-reports"), {})
    assert "MLflow" not in capsys.readouterr().err


def test_every_task_goes_to_the_experiment_that_the_environment_names(monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "/Users/me/shortcuts")
    for task, accuracy in (("b", 0.25), ("c", 0.75)):
        publish_report(experiment := Experiment(task), Path("reports"), {"accuracy": accuracy})
    runs = experiment.client.search_runs(experiment.client.get_experiment_by_name("/Users/me/shortcuts").experiment_id)
    assert {run.data.tags["task"]: run.data.metrics["accuracy"] for run in runs} == {"b": 0.25, "c": 0.75}


def test_a_model_needs_no_path_of_this_machine_and_its_upload_has_a_long_timeout(root, monkeypatch):
    import mlflow
    from mlflow.environment_variables import MLFLOW_HTTP_REQUEST_TIMEOUT

    timeouts, log_model = [], models.log_model
    monkeypatch.setattr(installation, "requirement", lambda: "pessimix @ file:///home/me/pessimix")
    monkeypatch.setattr(
        models, "log_model", lambda *given: (timeouts.append(MLFLOW_HTTP_REQUEST_TIMEOUT.get()), log_model(*given))
    )
    experiment = Experiment("d")
    publish_model(experiment, experiment.start("chosen", "abc", {}, {}), MODEL, "d")
    assert timeouts[0] >= 600 > MLFLOW_HTTP_REQUEST_TIMEOUT.get()

    logged = Path(mlflow.artifacts.download_artifacts("models:/d/latest", dst_path=str(root / "downloaded")))
    requirements = (logged / "requirements.txt").read_text()
    assert "file:" not in requirements
    assert "transformers" in requirements
    assert (logged / "code/pessimix/__init__.py").is_file()
