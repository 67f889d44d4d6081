from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.validate import validate

run_stage(validate)
