"""One pass of each final model over each set, keeping every expert's opinion and the router's weights."""

from pessimix.config.settings import DeviceSettings
from pessimix.files import read_json, write_json
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import evaluated_runs, leave_empty
from pessimix.pipeline.preloading import MODELS, rerun_with
from pessimix.pipeline.runs import final_runs
from pessimix.progress import progress


def predict(task: str, kind: str, seed: int | None = None, model: list[str] | None = None) -> None:
    """Predict with every final run, or with those of one --seed and each --model."""
    names = [name for name in read_json(paths.encoded(task, kind, "sets.json")) if name != "train"]
    candidates = evaluated_runs(task) if paths.FIXED in (model or ()) else final_runs()
    runs = [run for run in candidates if seed in (None, run[1]) and (not model or run[0] in model)]
    if not runs and seed is not None:
        leave_empty(paths.run_predictions(task, kind, paths.FIXED, seed))
        return
    # DVC needs each output to exist, even for a task with no OOD set.
    folders = [paths.run_predictions(task, kind, *run) for run in runs]
    for folder in [paths.prediction_folder(task, kind)] if seed is None else folders:
        write_json(folder / "sets.json", names)
    if not names:
        return
    rerun_with(MODELS)

    import numpy as np

    from pessimix.model.devices import announce, place
    from pessimix.model.stored_rows import read_rows
    from pessimix.predictors.classifier import Classifier
    from pessimix.predictors.model import ROWS_PER_CHUNK
    from pessimix.predictors.stored import write_predictions

    device = DeviceSettings(**read_json(paths.shared_stamp("device")))
    announce(device)
    sets = {name: read_rows(paths.encoded(task, kind, name)) for name in names}
    with progress(f"{task}: predicting {', '.join(names)}", len(runs) * sum(map(len, sets.values()))) as advance:
        for run in runs:
            classifier = Classifier.from_pretrained(paths.run(task, *run), "cpu")
            network = place(classifier.network, device)
            network.encoder.freeze(classifier.manifest.training["params"]["encoder"]["frozen_layers"])
            for name, rows in sets.items():
                chunks = np.split(np.arange(len(rows)), range(ROWS_PER_CHUNK, len(rows), ROWS_PER_CHUNK))
                predictions = (network.predict(rows.take(chunk), advance) for chunk in chunks)
                write_predictions(predictions, paths.predictions(task, kind, *run, name))
