"""What makes experts specialise? Trains MoS over a grid of settings, and prints each model's diagnostics on dev.

Run it at a project's root, after `dvc repro validate@TASK`. It reads no OOD data.
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import gettempdir

import numpy as np

from pessimix.api.encoding import TableEncoder
from pessimix.config.settings import PenaltySettings
from pessimix.evaluation.diagnostics import diagnose
from pessimix.model.pretrained import load_encoder
from pessimix.pipeline.task import Task
from pessimix.training.loop import Examples, Trainer
from pessimix.training.methods.mos import Mos
from pessimix.training.run import run_method

PENALTIES = {
    "none": Mos(alpha=0),
    "reference": Mos(penalty=PenaltySettings("reference")),
    "paper": Mos(penalty=PenaltySettings("paper")),
}


def sample(task: Task, name: str, rows: int) -> Examples:
    iid, encoder = task.dataset("iid"), TableEncoder(task.params.encoder, task.params.compute.device_settings)
    table = iid.table(name)
    chosen = np.sort(np.random.default_rng(0).permutation(len(table))[:rows])
    return encoder.encode(name, table.iloc[chosen], iid.labels, Path(gettempdir()))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("--rows", type=int, default=2000, help="of train, and of dev")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--epochs", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--head-rates", type=float, nargs="+", default=[1e-4, 1e-3])
    arguments = parser.parse_args()
    task = Task.open(arguments.task)
    params = task.params
    train, dev = (sample(task, name, arguments.rows) for name in ("train", "dev"))
    classes = int(train.labels.max()) + 1

    print("| epochs (kept) | head lr | penalty | accuracy | L_main | sharp | in use | disagree | argmin | by label |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for epochs, rate, penalty in product(arguments.epochs, arguments.head_rates, PENALTIES):
        settings = replace(params.training, epochs=epochs, batch_size=arguments.batch_size, head_learning_rate=rate)
        trainer = Trainer(partial(load_encoder, params.encoder), train, dev, classes, settings, seed=0)
        run = run_method(PENALTIES[penalty], trainer)
        found = diagnose(run.network.predict(dev.rows), dev.labels)
        print(
            f"| {epochs} ({run.epoch}) | {rate:.0e} | {penalty} | {100 * run.dev.accuracy:.1f} "
            f"| {run.dev.main_loss:.3f} | {100 * found['sharpness']:.0f} | {found['experts_in_use']:.1f} "
            f"| {100 * found['disagreement']:.0f} | {100 * found['changed_by_argmin']:.1f} "
            f"| {100 * found['label_sorting']:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
