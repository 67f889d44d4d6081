"""Set the budgeted rule of ERM, MoS and the exported method, from train and the saved predictions on dev."""

from pessimix.api.calibrator import fit_calibrator
from pessimix.data.dataset import Dataset
from pessimix.files import read_json
from pessimix.pipeline import paths
from pessimix.pipeline.runs import audited_method, final_runs
from pessimix.predictors.stored import StoredPredictor


def calibrate(task: str) -> None:
    dataset, budget = Dataset.open(paths.tables(task, "iid")), read_json(paths.stamp(task, "budget"))
    max_length = read_json(paths.stamp(task, "encoder"))["settings"]["max_length"]
    calibrator = fit_calibrator(dataset.table("train"), dataset.table("dev"), dataset.labels, budget, max_length)
    models = ("erm", "mos", "ablation", audited_method(task))
    for model, seed in final_runs():
        if model in models:
            predictor = StoredPredictor(dataset.labels, paths.predictions(task, "iid", model, seed, "dev"))
            discount = calibrator.discount(predictor, name=f"{task} {model}, seed {seed}")
            discount.write(paths.discount(task, model, seed))
