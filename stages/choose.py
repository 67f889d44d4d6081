from pessimix.pipeline.choose import choose
from pessimix.pipeline.entry import run_stage

run_stage(choose)
