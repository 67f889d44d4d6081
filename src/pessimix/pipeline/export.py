"""Copy the chosen model to models/TASK/chosen, with its default rule and its card."""

import shutil
from dataclasses import replace

from pessimix.files import new_folder, read_json
from pessimix.model.card import model_card
from pessimix.model.manifest import Manifest
from pessimix.pipeline import paths
from pessimix.pipeline.runs import RECORD


def export(task: str, seed: int) -> None:
    source = paths.run(task, "mos", seed)
    manifest = replace(Manifest.read(source), rule=read_json(paths.stamp(task, "export"))["rule"])
    with new_folder(paths.exported(task)) as folder:
        ignore = shutil.ignore_patterns(RECORD)
        shutil.copytree(source, folder, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True)
        (folder / "README.md").write_text(model_card(manifest), encoding="utf-8")
        manifest.write(folder)
