"""A project's model in MLflow's registry.

It asks only what Databricks' Unity Catalog also answers. There a search cannot sort, cannot filter by tag and
returns no tags, and a tag's key cannot hold a dot.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mlflow.exceptions import MlflowException

from pessimix.errors import warn
from pessimix.files import file_sha256, fingerprint
from pessimix.tracking.descriptions import describe
from pessimix.tracking.project import ID_FILE, write_project_id
from pessimix.tracking.store import Experiment

ALIAS = "recommended"
OWNER, CONTENT = "pessimix_project", "pessimix_fingerprint"
ABOUT = (
    "The classifier of the task `{task}`, from a Pessimix pipeline. Serve `models:/{name}@recommended`: that alias "
    "moves only to a version that may ship. Each version's description has its costs and gains."
)


class SavedModel(NamedTuple):
    run: str  # the fingerprint of the run that trained it
    folder: Path
    description: str = ""


def claim(experiment: Experiment, name: str) -> bool:
    """Whether the name is this project's to publish under. The first project to use a name keeps it."""
    owner = {OWNER: write_project_id(experiment.root)} if experiment.is_shared else {}
    about = ABOUT.format(task=experiment.task, name=name)
    try:
        experiment.client.create_registered_model(name, owner, about)
        return True
    except MlflowException as error:
        if not error.error_code.endswith("ALREADY_EXISTS"):
            raise
    if owner.items() <= (found := experiment.client.get_registered_model(name)).tags.items():
        if not found.description:
            experiment.client.update_registered_model(name, about)
        return True
    warn(
        f"No model was registered, because \"{name}\" in MLflow's registry is not marked as this project's, and "
        f"someone may be serving it. Set export.registered_name in params.yaml to a name of your own. If it is "
        f"yours, give it the tag {OWNER} = {owner[OWNER]} in MLflow, and commit {ID_FILE}."
    )
    return False


def register(experiment: Experiment, run_id: str, model: SavedModel, name: str, must_be_newest: bool = True) -> str:
    """Register the model unless it is there, describe it, and give its version."""
    client, version = experiment.client, _version(experiment, run_id, model.folder, name, must_be_newest)
    found = client.get_model_version(name, version)
    write, set_tag = (
        partial(call, name, version) for call in (client.update_model_version, client.set_model_version_tag)
    )
    describe(model.description, found.description, found.tags, write, set_tag)
    return version


def _version(experiment: Experiment, run_id: str, folder: Path, name: str, must_be_newest: bool) -> str:
    key = fingerprint({path.name: file_sha256(path) for path in folder.iterdir()})
    versions = sorted(_versions(experiment, name), key=int, reverse=True)
    for version in versions[:1] if must_be_newest else versions:
        if experiment.client.get_model_version(name, version).tags.get(CONTENT) == key:
            return version
    from pessimix.tracking.models import log_model  # slow to import, and most runs have no new model

    with experiment.uploading():
        version = log_model(run_id, folder, experiment.task, name)
    experiment.client.set_model_version_tag(name, version, CONTENT, key)
    return version


def _versions(experiment: Experiment, name: str) -> Iterator[str]:
    page = experiment.client.search_model_versions(f"name = '{name}'")
    yield from (str(found.version) for found in page)
    while page.token:
        page = experiment.client.search_model_versions(f"name = '{name}'", page_token=page.token)
        yield from (str(found.version) for found in page)
