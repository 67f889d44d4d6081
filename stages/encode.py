from pessimix.pipeline.encode import encode
from pessimix.pipeline.entry import run_stage

run_stage(encode)
