"""A store's failure as a warning that says what will mend it."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow

from pessimix.errors import warn

# MLflow calls any schema but its own "out-of-date", a later one too. The second form is Alembic's.
OTHER_SCHEMA = re.compile(r"database schema \(found version (\w+)|Can't locate revision identified by '(\w+)")
MIGRATIONS = Path(mlflow.__file__).parent / "store/db_migrations/versions"


@contextmanager
def tolerating_failure(consequence: str) -> Iterator[None]:
    """No failure of the store is worth losing a stage for. An error in our own code still stops it."""
    try:
        yield
    except Exception as error:
        # Stores fail in their own ways (HTTP, SQL, files), so an error is known by where it was raised.
        frames = traceback.walk_tb(error.__traceback__)
        if not any(frame.f_globals.get("__name__", "").startswith(("mlflow", "filelock")) for frame, _ in frames):
            raise
        warn(f"{_cause(error)} {consequence}")


def _cause(error: Exception) -> str:
    if not (schema := OTHER_SCHEMA.search(str(error))):
        return f"MLflow failed ({type(error).__name__}: {str(error).partition(chr(10))[0]:.200})."
    if any(MIGRATIONS.glob(f"{schema[1] or schema[2]}_*.py")):
        age, cure = "an older", "Back it up and run `mlflow db upgrade` on it, such as with sqlite:///mlflow.db"
    else:
        age, cure = "a newer", "Run `pip install --upgrade mlflow`, and pin that release in requirements.txt"
    return (
        f"MLflow {mlflow.__version__} cannot open its database, which was last written by {age} release. {cure}. "
        "Or, if it is the project's mlflow.db, delete it: the current runs are rebuilt, and earlier ones are lost."
    )
