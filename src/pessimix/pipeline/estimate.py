"""How many trainings the sweep still needs, and the disk that they will take."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pessimix.errors import warn
from pessimix.files import read_json, show_size
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import fix_fingerprint, is_fixed, may_have_cues
from pessimix.pipeline.runs import Recipe, final_runs, first_seed, holds_run, read_record, seeds
from pessimix.training import selection

CHECKPOINT_COPIES = 4  # the weights, the best epoch's weights, and AdamW's two moments
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")

Plan = dict[Path, Recipe]  # what each folder must hold


def estimate() -> None:
    needed = 0
    for task in read_json(paths.shared_stamp("tasks")):
        trainings, folders = [], []
        for plan in _plans(task):
            missing = [recipe for folder, recipe in plan.items() if not recipe.is_in(folder)]
            trained = {recipe.fingerprint for folder, recipe in plan.items() if recipe.is_in(folder)}
            trainings.append(len({recipe.fingerprint for recipe in missing} - trained))
            folders.append(len(missing))
        if fixes := _fixes(task, is_training=max(trainings) > 0):
            print(f"{task}: up to {fixes} model(s) to fix, each by one or two more trainings.", file=sys.stderr)
        if not max(trainings) and not fixes:
            print(f"{task}: no training needed.", file=sys.stderr)
            continue
        count = f"{min(trainings)} to {max(trainings)}" if min(trainings) < max(trainings) else max(trainings)
        size = _weight_bytes(read_json(paths.stamp(task, "encoder"))["settings"]["name"])
        needed += (kept := size * (max(folders) + fixes))
        disk = f"about {show_size(kept)}, and {show_size(size * CHECKPOINT_COPIES)} more for each as it runs"
        print(f"{task}: {count} training(s) needed. Disk: {disk if size else 'unknown'}.", file=sys.stderr)
    if needed > (free := shutil.disk_usage(".").free):
        warn(f"The models need about {show_size(needed)}, but the disk has {show_size(free)} free.")


def _fixes(task: str, is_training: bool) -> int:
    """It cannot foresee that an edit of the diagnosis set will confirm other cues."""
    if not may_have_cues(task):
        return 0
    with suppress(FileNotFoundError):  # until the cues are chosen
        chosen = read_json(paths.choice(task, "cues"))
        if not is_training and chosen["card"] == read_json(paths.stamp(task, "cues"))["card"]:
            folders = {seed: paths.run(task, paths.FIXED, seed) for seed in seeds() if is_fixed(task)}
            return sum(not holds_run(folder, fix_fingerprint(task, seed)) for seed, folder in folders.items())
    return len(seeds())


def _plans(task: str) -> Iterator[Plan]:
    """One for each K and α that could still win, since the winners decide which runs are copies of others."""
    seed = first_seed()

    def mos(seed: int, experts: float, alpha: float) -> Recipe:
        return Recipe.from_stamps(task, "mos", seed, experts=experts, alpha=float(alpha))

    def sweep(setting: str, recipes: dict[float, Recipe]) -> tuple[Plan, list[float]]:
        folders = {value: paths.sweep_run(task, setting, value) for value in recipes}
        plan = {folders[value]: recipe for value, recipe in recipes.items()}
        if not all(recipe.is_in(folder) for folder, recipe in plan.items()):
            return plan, list(recipes)
        scores = {value: selection.DevScores(**read_record(folder)["dev"]) for value, folder in folders.items()}
        return plan, [selection.choose(scores)]

    experts, alphas = (read_json(paths.shared_stamp(setting)) for setting in ("experts", "alpha"))
    first_wave, possible_experts = sweep("experts", {count: mos(seed, count, 0) for count in experts})
    for count in possible_experts:
        second_wave, possible_alphas = sweep("alpha", {alpha: mos(seed, count, alpha) for alpha in alphas})
        for alpha in possible_alphas:
            plan = first_wave | second_wave
            for model, each_seed in final_runs():
                if model in ("mos", "ablation"):
                    recipe = mos(each_seed, count, alpha if model == "mos" else 0)
                else:
                    recipe = Recipe.from_stamps(task, model, each_seed)
                plan[paths.run(task, model, each_seed)] = recipe
            yield plan


def _weight_bytes(encoder: str) -> int:
    """The size of the encoder's own file, or 0. The first training would download it anyway."""
    if Path(encoder).is_dir():
        return next((path.stat().st_size for name in WEIGHT_FILES if (path := Path(encoder, name)).exists()), 0)
    from huggingface_hub import hf_hub_download

    for name in WEIGHT_FILES:
        with suppress(OSError):
            return Path(hf_hub_download(encoder, name)).stat().st_size
    return 0
