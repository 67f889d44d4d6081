"""Show the runs, the report and the models in MLflow: python stages/publish.py"""

from pessimix import pipeline

with pipeline.stage():
    tasks = pipeline.Task.open_all()
    pipeline.drop_unused_work()
    reasons = pipeline.reasons_not_to_ship(tasks)
    for task in tasks:
        if reasons[task.name]:
            print(f"{task.name}: the alias recommended was not moved, because the report says not to ship yet.")
        pipeline.publish(task, may_ship=not reasons[task.name])
