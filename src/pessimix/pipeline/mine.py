"""Find the exported model's candidate patterns, in distribution. They are judged by `score`."""

import shutil
from dataclasses import replace

from pessimix.config.audit import MiningSettings
from pessimix.config.settings import DeviceSettings
from pessimix.cues.named import named_cues
from pessimix.cues.texts import Texts
from pessimix.data.dataset import Dataset, segments
from pessimix.files import fingerprint, read_json
from pessimix.pipeline import paths
from pessimix.predictors.opening import as_predictor
from pessimix.shortcuts import mining


def mine(task: str, seed: int, method: str = "mos") -> None:
    stamp = read_json(paths.stamp(task, "mining"))
    given_cues, settings = stamp.pop("cues"), MiningSettings(**stamp)
    dataset, out = Dataset.open(paths.tables(task, "iid")), paths.result(task, "mined")
    device = DeviceSettings(**read_json(paths.shared_stamp("device")))
    # The discount is set by another stage. Its rule is judged on the candidates of the network under it, unprobed.
    rule = settings.rule or "mixture"
    predictor = as_predictor(paths.run(task, method, seed), "mixture" if rule == "budgeted" else rule, device)
    cache = paths.RESUME / out / fingerprint(read_json(paths.code_stamp("mine")))
    if rule == "budgeted":
        settings = replace(settings, probe_rows=0)
    test = dataset.table("test")
    cues = named_cues(given_cues, dataset.text_columns, Texts(segments(test)))
    mined = mining.mine(predictor, dataset.table("dev"), test, cues, settings, cache)
    replace(mined, rule=rule).write(out)
    shutil.rmtree(cache.parent, ignore_errors=True)
