"""Find the chosen model's candidate patterns on dev. They are tested on other rows, by `score`."""

import shutil

from pessimix.config.audit import MiningSettings
from pessimix.data.dataset import Dataset
from pessimix.files import fingerprint, read_json
from pessimix.pipeline import paths
from pessimix.shortcuts import mining
from pessimix.shortcuts.subject import open_subject


def mine(task: str, seed: int) -> None:
    settings = MiningSettings(**read_json(paths.stamp(task, "mining")))
    dataset, out = Dataset.open(paths.tables(task, "iid")), paths.result(task, "mined")
    subject = open_subject(paths.run(task, "mos", seed))
    cache = paths.RESUME / out / fingerprint(read_json(paths.code_stamp("mine")))
    mining.mine(subject, dataset.table("dev"), dataset.table("test"), settings, cache).write(out)
    shutil.rmtree(cache.parent, ignore_errors=True)
