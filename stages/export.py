from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.export import export

run_stage(export)
