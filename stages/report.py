from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.report import report

run_stage(report)
