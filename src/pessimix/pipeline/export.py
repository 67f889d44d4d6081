"""Copy the recommended model, or the one that params.yaml names, to models/TASK/chosen."""

from pessimix.folders import new_folder
from pessimix.pipeline import paths
from pessimix.pipeline.exporting import exported_choice, write_shipped


def export(task: str, seed: int) -> None:
    choice = exported_choice(task)
    with new_folder(paths.exported(task)) as folder:
        write_shipped(task, *choice, seed, folder)
