"""Train one model, or copy the equal one that an earlier stage trained."""

import shutil
import sys

from pessimix.config.settings import DeviceSettings
from pessimix.files import read_json
from pessimix.folders import new_folder
from pessimix.pipeline import paths
from pessimix.pipeline.launch import is_launched, relaunch
from pessimix.pipeline.preloading import MODELS, TRACKING, rerun_with
from pessimix.pipeline.runs import Recipe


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

    if not is_launched():
        if recipe.is_in(out):  # a job that outlived its `pessimix sweep`
            print(f"{task} {recipe.name}: already trained", file=sys.stderr)
            return
        if twin := next(filter(recipe.is_in, earlier), None):
            print(f"{task} {recipe.name}: reusing {twin}", file=sys.stderr)
            with new_folder(out) as folder:
                shutil.copytree(twin, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
            return
        rerun_with((*MODELS, *TRACKING))
        print(f"{task} {recipe.name}: training", file=sys.stderr, flush=True)
        if recipe.devices > 1:
            relaunch(recipe.devices, DeviceSettings(**read_json(paths.shared_stamp("device"))))

    from pessimix.pipeline.fit import fit

    fit(recipe, out)
