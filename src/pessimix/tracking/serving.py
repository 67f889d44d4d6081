"""A saved classifier as an MLflow model. MLflow stores this file with the model, and runs it to load one."""

from typing import Any

import mlflow
import pandas as pd

import pessimix


class Served(mlflow.pyfunc.PythonModel):
    def load_context(self, context: Any) -> None:
        self.classifier = pessimix.load(context.artifacts["classifier"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> Any:
        rows = model_input[self.classifier.manifest.text_columns]
        return self.classifier.predict(rows.itertuples(index=False, name=None), **(params or {}))


mlflow.models.set_model(Served())
