"""Score every model on test and on each OOD set: python stages/evaluate.py TASK"""

import sys

from pessimix import pipeline

with pipeline.stage():
    task = pipeline.Task.open(sys.argv[1])
    ood = task.dataset("ood")
    tables = {"test": task.dataset("iid").table("test")} | {name: ood.table(name) for name in ood.sets}
    pipeline.predict(task, tables, "test")
    pipeline.evaluate(task)
