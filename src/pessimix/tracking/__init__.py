"""MLflow, as a view of the stages' outputs. No stage reads from it, and no failure of it stops one."""

import os

TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"  # in seconds
USERS_TIMEOUT = os.environ.get(TIMEOUT)

# MLflow reads these as it is imported. Its own retries would hold a training up for minutes.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault(TIMEOUT, "30")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
