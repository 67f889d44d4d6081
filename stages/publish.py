from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.publish import publish

run_stage(publish)
