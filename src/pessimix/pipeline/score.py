"""Judge the mined candidates against each OOD set, from the saved predictions."""

from pessimix.config.audit import ScoringSettings
from pessimix.data.dataset import Dataset
from pessimix.files import read_json
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import is_fixed, leave_empty
from pessimix.pipeline.runs import audited_method
from pessimix.pipeline.saved import saved_predictor
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.candidates import Mined
from pessimix.shortcuts.judging import judge


def score(task: str, seed: int) -> None:
    _score(task, audited_method(task), seed)
    if is_fixed(task):
        _score(task, paths.FIXED, seed)
    else:
        leave_empty(paths.audit_result(task, "shortcuts", paths.FIXED))


def _score(task: str, model: str, seed: int) -> None:
    settings = ScoringSettings(**read_json(paths.stamp(task, "scoring")))
    mined, out = Mined.read(paths.audit_result(task, "mined", model)), paths.audit_result(task, "shortcuts", model)
    datasets = {kind: Dataset.open(paths.tables(task, kind)) for kind in ("iid", "ood")}
    labels, columns = datasets["iid"].labels, datasets["iid"].text_columns

    def answered(kind: str, name: str) -> AnsweredSet:
        info, predictor = datasets[kind].sets[name], saved_predictor(task, model, seed, kind, name, labels, mined.rule)
        found = AnsweredSet.of(predictor, info.title, datasets[kind].table(name), info.label_map)
        if model != "erm":
            erm = saved_predictor(task, "erm", seed, kind, name, labels).probabilities(found.texts)
            found.by_rule["erm"] = erm.argmax(-1)
        return found

    test = answered("iid", "test")
    for name in datasets["ood"].sets:
        judge(mined, test, answered("ood", name), settings, columns).write(out / name)
    if not datasets["ood"].sets:
        judge(mined, test, None, settings, columns).write(out / "test")
