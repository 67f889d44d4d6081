"""Scan the training rows, and find the first seed's shortcuts before and after the fix: python stages/audit.py TASK"""

import math
import sys
from dataclasses import replace

from pessimix import pipeline

with pipeline.stage():
    task = pipeline.Task.open(sys.argv[1])
    pipeline.scan(task)
    mining = task.params.mining
    settings = {task.audited_method: mining}
    if task.is_fixed:
        # Attribution is slow, and the removed cues and every common word are candidates without it.
        settings["fixed"] = replace(mining, examples=math.ceil(mining.examples / 4), rule=None)
    pipeline.audit(task, settings)
