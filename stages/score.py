from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.score import score

run_stage(score)
