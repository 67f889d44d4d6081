"""Logging an exported model, so that `mlflow models serve` can answer requests with it."""

import warnings
from pathlib import Path

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import Map

from pessimix.installation import PACKAGE, dependencies, is_local, requirement
from pessimix.model.manifest import Manifest


def log_model(run_id: str, folder: Path, task: str, registered_name: str) -> str:
    """Log the model, register it, and give its version."""
    manifest = Manifest.read(folder)
    signature = ModelSignature(
        inputs=Schema([ColSpec("string", column) for column in manifest.text_columns]),
        outputs=Schema([ColSpec("string", "label"), ColSpec(Map(mlflow.types.DataType.double), "scores")]),
        params=ParamSchema([ParamSpec("rule", "string", manifest.rule), ParamSpec("details", "boolean", False)]),
    )
    trained_at = mlflow.get_run(run_id).info.end_time
    # MLflow asks for an example to infer the signature from, but it is given one.
    with warnings.catch_warnings(action="ignore", category=UserWarning), mlflow.start_run(run_id):
        logged = mlflow.pyfunc.log_model(
            name=task,
            python_model=str(Path(__file__).with_name("serving.py")),
            artifacts={"classifier": str(folder)},
            signature=signature,
            # A server cannot install from a path on this machine, so the model then carries the package's code.
            code_paths=[str(PACKAGE)] if is_local() else None,
            pip_requirements=dependencies() if is_local() else [requirement()],
            registered_model_name=registered_name,
        )
    # Reopening the run moved its end, and with it the training's duration.
    mlflow.MlflowClient().set_terminated(run_id, end_time=trained_at)
    return str(logged.registered_model_version)
