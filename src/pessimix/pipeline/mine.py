"""Find the exported model's candidate patterns, in distribution. They are judged by `score`."""

import shutil
from dataclasses import replace

from pessimix.config.audit import MiningSettings
from pessimix.config.settings import DeviceSettings
from pessimix.data.dataset import Dataset
from pessimix.files import fingerprint, read_json
from pessimix.pipeline import paths
from pessimix.predictors.opening import as_predictor
from pessimix.shortcuts import mining


def mine(task: str, seed: int, method: str = "mos") -> None:
    settings = MiningSettings(**read_json(paths.stamp(task, "mining")))
    dataset, out = Dataset.open(paths.tables(task, "iid")), paths.result(task, "mined")
    device = DeviceSettings(**read_json(paths.shared_stamp("device")))
    # The discount is set by another stage. Its rule is judged on the candidates of the network under it.
    rule = settings.rule or "mixture"
    predictor = as_predictor(paths.run(task, method, seed), "mixture" if rule == "budgeted" else rule, device)
    cache = paths.RESUME / out / fingerprint(read_json(paths.code_stamp("mine")))
    if rule == "budgeted":
        settings = replace(settings, intervention_rows=0)
    mined = mining.mine(predictor, dataset.table("dev"), dataset.table("test"), settings, cache)
    replace(mined, rule=rule).write(out)
    shutil.rmtree(cache.parent, ignore_errors=True)
