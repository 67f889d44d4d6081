from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.train import train

run_stage(train)
