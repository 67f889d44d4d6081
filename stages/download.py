from pessimix.pipeline.download import download
from pessimix.pipeline.entry import run_stage

run_stage(download)
