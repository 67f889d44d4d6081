from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.evaluate import evaluate

run_stage(evaluate)
