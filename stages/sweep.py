"""Choose K at α = 0, and then α at that K, each by dev loss: python stages/sweep.py TASK"""

import sys

from pessimix import pipeline

with pipeline.stage():
    task = pipeline.Task.open(sys.argv[1])
    seed, sweep = task.params.seeds[0], task.params.sweep

    def best(setting: str, values: list, **others: float) -> float:
        """The smallest, on a tie."""
        runs = {value: task.sweep_run(setting, value) for value in sorted(values)}
        recipes = {run: pipeline.Recipe("mos", seed, {setting: value, **others}) for value, run in runs.items()}
        pipeline.train(task, recipes)
        return min(runs, key=lambda value: runs[value].dev_loss)

    experts = best("experts", sweep.experts, alpha=0)
    alpha = best("alpha", sweep.alphas, experts=experts)
    print(f"{task.name}: chose K = {experts} and α = {alpha:g}")
    task.choose("mixture", {"experts": experts, "alpha": float(alpha)})
