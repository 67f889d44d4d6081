"""Set the budgeted rule of ERM, MoS and the exported method, from train and the saved predictions on dev."""

from pessimix.data.dataset import Dataset
from pessimix.files import read_json
from pessimix.pipeline import paths
from pessimix.pipeline.runs import final_runs
from pessimix.predictors.stored import StoredPredictor
from pessimix.training.calibration import Calibrator


def calibrate(task: str) -> None:
    dataset, budget = Dataset.open(paths.tables(task, "iid")), read_json(paths.stamp(task, "budget"))
    calibrator = Calibrator(dataset.table("train"), dataset.table("dev"), dataset.labels, budget)
    models = ("erm", "mos", "ablation", read_json(paths.stamp(task, "export"))["method"])
    for model, seed in final_runs():
        if model in models:
            predictor = StoredPredictor(dataset.labels, paths.predictions(task, "iid", model, seed, "dev"))
            calibrator.discount(predictor).write(paths.discount(task, model, seed))
