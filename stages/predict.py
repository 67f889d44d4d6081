from pessimix.pipeline.entry import run_stage
from pessimix.pipeline.predict import predict

run_stage(predict)
