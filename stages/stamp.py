from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.stamp import stamp

run_stage(stamp)
