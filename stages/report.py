"""Write reports/ from what the other stages saved: python stages/report.py"""

from pessimix import pipeline

with pipeline.stage():
    pipeline.report(pipeline.Task.open_all())
