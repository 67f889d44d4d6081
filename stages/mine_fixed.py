from pessimix.pipeline.entry import run_stage

run_stage("pessimix.pipeline.mine_fixed:mine_fixed")
