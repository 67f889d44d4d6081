"""Fetch the rows that may shape a model: python stages/download.py TASK"""

import sys

from pessimix import pipeline

with pipeline.stage():
    task = pipeline.Task.open(sys.argv[1])
    pipeline.download(task, "iid")
    pipeline.download(task, "diagnosis")
    pipeline.describe_encoder(task)
    # This stage runs before all that train. DVC deletes a stage's outputs before it reruns that stage.
    pipeline.keep_finished_work(task)
