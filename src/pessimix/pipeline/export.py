"""Copy the chosen model to models/TASK/chosen, with its default rule, its label column, its discount and its card."""

import shutil
from dataclasses import replace

from pessimix.config.settings import require_rule
from pessimix.files import read_json
from pessimix.folders import new_folder
from pessimix.model.discount import Discount
from pessimix.model.manifest import Manifest
from pessimix.model.model_card import write_descriptions
from pessimix.pipeline import paths
from pessimix.pipeline.runs import RECORD


def export(task: str, seed: int) -> None:
    settings = read_json(paths.stamp(task, "export"))
    source = paths.run(task, settings["method"], seed)
    manifest = replace(Manifest.read(source), rule=settings["rule"], label_column=settings["label_column"])
    discount = Discount.read(paths.discount(task, settings["method"], seed))
    require_rule(manifest.rule, has_discount=discount is not None)
    with new_folder(paths.exported(task)) as folder:
        ignore = shutil.ignore_patterns(RECORD)
        shutil.copytree(source, folder, ignore=ignore, copy_function=shutil.copyfile, dirs_exist_ok=True)
        write_descriptions(folder, manifest, discount)
