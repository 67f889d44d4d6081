"""Tokenise each set, and run the encoder's frozen layers over it, once for all of a task's runs."""

import numpy as np

from pessimix.api.encoding import TableEncoder
from pessimix.config.settings import DeviceSettings, EncoderSettings
from pessimix.data.dataset import Dataset
from pessimix.files import file_sha256, read_json, write_json
from pessimix.model.devices import announce
from pessimix.model.stored_rows import write_rows
from pessimix.pipeline import paths


def encode(task: str, kind: str) -> None:
    dataset = Dataset.open(paths.tables(task, kind))
    stamp, device = read_json(paths.stamp(task, "encoder")), DeviceSettings(**read_json(paths.shared_stamp("device")))
    encoder = TableEncoder(EncoderSettings(**stamp["settings"]), device)
    if encoder.frozen:
        announce(device)
    write_json(paths.encoded(task, kind, "sets.json"), list(dataset.sets))
    for name, info in dataset.sets.items():
        folder = paths.encoded(task, kind, name)
        folder.mkdir(exist_ok=True)
        examples, truncated = encoder.encode(
            f"{task} {name}",
            dataset.table(name),
            info.labels,
            folder,
            trained_on=kind == "iid" and name in ("train", "dev"),
            keep=True,
        )
        write_rows(examples.rows, folder)
        np.save(folder / "labels.npy", examples.labels)
        about = {
            "labels": info.labels,
            "text_columns": dataset.text_columns,
            "encoder": stamp,
            "data": {"source": info.source, "sha256": info.sha256, "rows": len(examples), "truncated": truncated},
            "arrays": {path.name: file_sha256(path) for path in sorted(folder.glob("*.npy"))},
        }
        write_json(folder / "about.json", about)
