"""Find the exported model's candidate patterns, in distribution. They are judged by `score`."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pessimix.config.audit import MiningSettings
from pessimix.config.settings import DeviceSettings
from pessimix.cues.named import named_cues
from pessimix.cues.texts import Texts
from pessimix.data.dataset import Dataset, segments
from pessimix.files import fingerprint, read_json
from pessimix.pipeline import paths
from pessimix.pipeline.runs import audited_method
from pessimix.predictors.base import Predictor
from pessimix.predictors.opening import as_predictor
from pessimix.shortcuts import mining


def mine(task: str, seed: int) -> None:
    mine_run(task, audited_method(task), seed, read_json(paths.stamp(task, "mining"))["cues"], mining_settings(task))


def mine_run(task: str, model: str, seed: int, named: Mapping[str, Any], settings: MiningSettings) -> None:
    dataset, out = Dataset.open(paths.tables(task, "iid")), paths.audit_result(task, "mined", model)
    # The discount is set by another stage. Its rule is judged on the candidates of the network under it, unprobed.
    rule = settings.rule or "mixture"
    predictor = open_run(task, model, seed, "mixture" if rule == "budgeted" else rule)
    cache = paths.RESUME / out / fingerprint(read_json(paths.code_stamp("mine")))
    if rule == "budgeted":
        settings = replace(settings, probe_rows=0)
    test = dataset.table("test")
    cues = named_cues(named, dataset.text_columns, Texts(segments(test)))
    mined = mining.mine(predictor, dataset.table("dev"), test, cues, settings, cache)
    replace(mined, rule=rule).write(out)
    shutil.rmtree(cache.parent, ignore_errors=True)


def mining_settings(task: str) -> MiningSettings:
    return MiningSettings(
        **{key: value for key, value in read_json(paths.stamp(task, "mining")).items() if key != "cues"}
    )


def open_run(task: str, model: str, seed: int, rule: str) -> Predictor:
    return as_predictor(paths.run(task, model, seed), rule, DeviceSettings(**read_json(paths.shared_stamp("device"))))
