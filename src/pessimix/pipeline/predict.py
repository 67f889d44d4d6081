"""One pass of every final model over each set, keeping every expert's opinion and the router's weights."""

import numpy as np

from pessimix.files import read_json, write_json
from pessimix.pipeline import paths
from pessimix.pipeline.runs import final_runs
from pessimix.progress import progress


def predict(task: str, kind: str) -> None:
    names = [name for name in read_json(paths.encoded(task, kind, "sets.json")) if name != "train"]
    runs = list(final_runs())
    write_json(paths.prediction_folder(task, kind) / "sets.json", names)
    if not names:
        return

    from pessimix.model.stored_rows import read_rows
    from pessimix.predictors.classifier import ROWS_PER_CHUNK, Classifier
    from pessimix.predictors.stored import write_predictions

    sets = {name: read_rows(paths.encoded(task, kind, name)) for name in names}
    with progress(f"{task}: predicting {', '.join(names)}", len(runs) * sum(map(len, sets.values()))) as advance:
        for model, seed in runs:
            classifier = Classifier.from_pretrained(paths.run(task, model, seed))
            network = classifier.network
            network.encoder.freeze(classifier.manifest.training["params"]["encoder"]["frozen_layers"])
            for name, rows in sets.items():
                chunks = np.split(np.arange(len(rows)), range(ROWS_PER_CHUNK, len(rows), ROWS_PER_CHUNK))
                predictions = (network.predict(rows.take(chunk), advance) for chunk in chunks)
                write_predictions(predictions, paths.predictions(task, kind, model, seed, name))
