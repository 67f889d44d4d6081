from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.mine import mine

run_stage(mine)
