"""Fetch the rows that only score a model: python stages/download_ood.py TASK"""

import sys

from pessimix import pipeline

with pipeline.stage():
    pipeline.download(pipeline.Task.open(sys.argv[1]), "ood")
