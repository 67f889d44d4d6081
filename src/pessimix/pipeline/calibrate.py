"""Set the budgeted rule of each ERM and MoS model, from train and the saved predictions on dev."""

from pessimix.data.dataset import Dataset
from pessimix.evaluation.stored import read_predictions
from pessimix.files import read_json
from pessimix.pipeline import paths
from pessimix.pipeline.runs import final_runs
from pessimix.training.calibration import Calibrator

MODELS = ("erm", "mos", "ablation")


def calibrate(task: str) -> None:
    dataset, budget = Dataset.open(paths.tables(task, "iid")), read_json(paths.stamp(task, "budget"))
    calibrator = Calibrator(dataset.table("train"), dataset.table("dev"), dataset.labels, budget)
    for model, seed in final_runs():
        if model in MODELS:
            predictions = read_predictions(paths.predictions(task, "iid", model, seed, "dev"))
            calibrator.discount(predictions).write(paths.discount(task, model, seed))
