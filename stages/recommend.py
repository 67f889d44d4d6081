from pessimix.pipeline.entry import run_stage

run_stage("pessimix.pipeline.recommend:recommend")
