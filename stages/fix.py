"""Remove the cues from each seed's model: python stages/fix.py TASK"""

import sys

from pessimix import pipeline

with pipeline.stage():
    task = pipeline.Task.open(sys.argv[1])
    runs = [task.run(task.audited_method, seed) for seed in task.params.seeds]
    confirmed = pipeline.diagnose(task, runs[0])
    pipeline.fix(task, runs, named=task.card.cues, confirmed=confirmed)
