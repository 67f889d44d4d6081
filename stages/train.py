"""Train each model on each seed: python stages/train.py TASK"""

import sys

from pessimix import pipeline

with pipeline.stage():
    task = pipeline.Task.open(sys.argv[1])
    mixture, recipes = task.choice("mixture"), {}
    for seed in task.params.seeds:
        recipes[task.run("erm", seed)] = pipeline.Recipe("erm", seed)
        recipes[task.run("mos", seed)] = pipeline.Recipe("mos", seed, mixture)
        recipes[task.run("ablation", seed)] = pipeline.Recipe("mos", seed, mixture | {"alpha": 0})
        for method, settings in task.params.methods.items():
            recipes[task.run(method, seed)] = pipeline.Recipe(method, seed, settings or {})
    pipeline.train(task, recipes)
