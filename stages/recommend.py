"""Choose the model to ship, and copy it to models/TASK/chosen: python stages/recommend.py TASK"""

import sys

from pessimix import pipeline

with pipeline.stage():
    task = pipeline.Task.open(sys.argv[1])
    task.choose("recommendation", pipeline.recommend(task))
    model, rule = task.exported_choice()
    pipeline.export(task, model, rule, task.exported)
