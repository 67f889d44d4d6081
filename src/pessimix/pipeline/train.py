"""Train one model, or copy the equal one that an earlier stage trained."""

import shutil
import sys
from pathlib import Path

from pessimix.files import new_folder, read_json
from pessimix.pipeline import paths
from pessimix.pipeline.runs import RECORD, Recipe, read_record


def train(task: str, model: str, seed: int, experts: int | None = None, alpha: str | None = None) -> None:
    """With --experts or --alpha, a run of the sweep. Otherwise MoS takes the settings that the sweep chose."""
    sweeps = paths.sweep_run(task, "experts", 0).parents[1]
    if experts is not None:
        recipe = Recipe.from_stamps(task, "mos", seed, experts=experts, alpha=0.0)
        out, earlier = paths.sweep_run(task, "experts", experts), []
    elif model in ("mos", "ablation"):
        chosen_experts = read_json(paths.choice(task, "experts"))
        value = alpha or (0 if model == "ablation" else read_json(paths.choice(task, "alpha")))
        recipe = Recipe.from_stamps(task, "mos", seed, experts=chosen_experts, alpha=float(value))
        out = paths.sweep_run(task, "alpha", alpha) if alpha else paths.run(task, model, seed)
        earlier = [*sweeps.glob("*/*"), paths.run(task, "ablation", seed)]
    else:
        recipe = Recipe.from_stamps(task, model, seed)
        out, earlier = paths.run(task, model, seed), []

    if twin := _find(recipe, [folder for folder in earlier if folder != out]):
        print(f"{task} {recipe.name}: reusing {twin}", file=sys.stderr)
        with new_folder(out) as folder:
            shutil.copytree(twin, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        return

    from pessimix.pipeline.fit import fit

    print(f"{task} {recipe.name}: training", file=sys.stderr)
    fit(recipe, out)


def _find(recipe: Recipe, folders: list[Path]) -> Path | None:
    finished = (folder for folder in folders if (folder / RECORD).is_file())
    return next((folder for folder in finished if read_record(folder)["fingerprint"] == recipe.fingerprint), None)
