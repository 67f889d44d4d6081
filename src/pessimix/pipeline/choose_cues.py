"""Choose the cues to remove. The file holds them alone, so a diagnosis that confirms the same ones retrains nothing."""

from pessimix.files import read_json, write_json
from pessimix.pipeline import paths
from pessimix.pipeline.fixes import is_diagnosed, leave_empty
from pessimix.pipeline.preloading import MODELS, rerun_with


def choose_cues(task: str) -> None:
    named, confirmed = read_json(paths.stamp(task, "cues"))["card"], {}
    if is_diagnosed(task):
        rerun_with(MODELS)
        from pessimix.pipeline.diagnosis import confirmed_shortcuts

        confirmed = {name: cue.to_json() for name, cue in confirmed_shortcuts(task, named).items()}
    else:
        leave_empty(paths.result(task, "diagnosis"))
    write_json(paths.choice(task, "cues"), {"card": named, "diagnosis": confirmed})
