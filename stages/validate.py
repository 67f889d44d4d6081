"""Check the raw files, and write the tables that later stages read: python stages/validate.py TASK KIND..."""

import sys

from pessimix import pipeline

with pipeline.stage():
    task = pipeline.Task.open(sys.argv[1])
    for kind in sys.argv[2:]:
        pipeline.validate(task, kind)
