from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.stamp import stamp_ood

run_stage(stamp_ood)
