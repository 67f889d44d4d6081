"""Check params.yaml and the cards, then write one small file for each thing that a stage may depend on.

Stages read their settings from these files, so what DVC records is what they ran with.

Listed params let `dvc status` show an edit, but DVC cannot merge a task's overrides, and sees neither a file that a
card names nor an installed package's source. dvc.yaml interpolates only the required params, since DVC cannot load a
file that names a missing key, and then this stage could not add it.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pessimix.config.cards import DIAGNOSIS, load_card
from pessimix.config.params import ComputeParams, Params, TaskParams, parse_settings
from pessimix.data.sources import describe_inputs
from pessimix.errors import PessimixError
from pessimix.files import fingerprint, read_json, write_json
from pessimix.pipeline import paths
from pessimix.pipeline.code_hash import PACKAGE, folder_hashes, remembering, source_hashes, text_hash
from pessimix.pipeline.defaults import method_settings, write_defaults
from pessimix.training.methods.registry import method_class, method_path

STAGES = (
    "download", "validate", "encode", "train", "choose", "predict", "calibrate", "evaluate", "mine", "score", "export",
    "choose_cues", "fix", "mine_fixed", "recommend", "report",
)  # fmt: skip
ALWAYS_RUN = ("erm", "mos")


def stamp(layout: int = 1) -> None:
    """--layout is that of the project's dvc.yaml. The first lists no params, exports only MoS and has no fix."""
    params = Params.load()
    with remembering(paths.SCRATCH):
        by_stage = {stage: source_hashes(f"pessimix.pipeline.{stage}") for stage in STAGES}
    if listed := [name for name in ALWAYS_RUN if name in params.methods]:
        raise PessimixError(f"params.yaml lists {listed[0]} under `methods`, but it always runs. Remove it there.")
    for task in params.tasks:
        task_params = params.for_task(task)
        if layout == 1 and task_params.export.method != "mos":
            raise PessimixError(
                f'export.method is "{task_params.export.method}", but this project\'s dvc.yaml can only export mos. '
                "Copy dvc.yaml and .dvcignore from a new `pessimix init`."
            )
        _check_methods(task, task_params, max(params.sweep.alphas))
        _stamp_task(task, task_params, params.compute, fixes=layout > 1 and task_params.fix.remedy != "none")
        if layout > 1:
            _stamp_sources(task, DIAGNOSIS)
    if layout > 1:
        write_defaults(params)
    shared = {
        "tasks": params.tasks,
        "layout": layout,
        "gates": {"floor": params.floors, "ceiling": params.ceilings},
        "runs": {"models": ["erm", "mos", "ablation", *params.methods], "seeds": params.seeds},
        "experts": params.sweep.experts,
        "alpha": params.sweep.alphas,
        "report": params.report.model_dump(),
        "device": asdict(params.compute.device_settings),
    }
    for name, value in shared.items():
        write_json(paths.shared_stamp(name), value)
    for stage, hashes in by_stage.items():
        if stage == "report":
            hashes |= {path.name: text_hash(path) for path in sorted(PACKAGE.glob("report/templates/*"))}
        if stage == "evaluate" and layout == 1:  # that dvc.yaml does not list these
            stamps = [
                paths.stamp(task, name) for task in params.tasks for name in ("named_cues", "tolerance", "export")
            ]
            hashes["settings"] = fingerprint(list(map(read_json, stamps)))
        write_json(paths.code_stamp(stage), hashes)


def stamp_ood() -> None:
    """Apart from `stamp`, so that the graph shows that nothing of an OOD set reaches a model."""
    for task in Params.load().tasks:
        _stamp_sources(task, "ood")


def _check_methods(task: str, params: TaskParams, alpha: float) -> None:
    """Refuse now what a method would refuse when its turn came, perhaps hours into the sweep."""
    methods = {name: method_settings(name, values) for name, values in params.methods.items()}
    # Loading a method loads PyTorch, on every run. ERM refuses nothing, and MoS only a batch too small for its penalty.
    if params.training.batch_size < params.penalty.s + 2:
        methods["mos"] = {"alpha": alpha, "penalty": asdict(params.penalty)}
    for name, settings in methods.items():
        try:
            parse_settings(method_class(name), settings, name).check(params.training)
        except PessimixError as error:
            raise PessimixError(f'params.yaml cannot train {name} on the task "{task}". {error}') from None


def _stamp_task(task: str, params: TaskParams, compute: ComputeParams, fixes: bool) -> None:
    _stamp_sources(task, "iid")
    card = load_card(paths.card(task))
    sections = params.model_dump(exclude={"methods", "penalty"})
    sections["encoder"] = {"settings": sections["encoder"], "files": folder_hashes(Path(params.encoder.name))}
    sections |= {"favoured_label": card.favoured_label, "description": card.description}
    # The parts of `compute` that change a result. Each process draws its own dropout.
    sections["training"] = {"settings": sections["training"], **compute.model_dump(include={"devices", "precision"})}
    train_source = read_json(paths.source_stamp(task, "iid"))["sets"]["train"]["source"]
    sections["export"]["label_column"] = train_source.get("columns", {}).get("label", "label")
    sections["mining"]["cues"] = card.cues
    sections["named_cues"] = card.cues
    sections["method"] = params.export.audited_method
    if target := params.export.threshold.target:
        target.positive_among(card.labels)
    sections["cues"] = {"card": card.cues if fixes else {}, "diagnose": fixes and card.diagnosis is not None}
    sections["fix"] |= {"label_column": sections["export"]["label_column"], "precision": compute.precision}
    sections["methods/erm"] = _describe_method("erm", {})
    sections["methods/mos"] = _describe_method("mos", {"penalty": asdict(params.penalty)})
    for name, values in params.methods.items():
        sections[f"methods/{name}"] = _describe_method(name, method_settings(name, values))
    for name, value in sections.items():
        write_json(paths.stamp(task, name), value)


def _stamp_sources(task: str, kind: str) -> None:
    inputs = describe_inputs(load_card(paths.card(task)), kind, Path(), paths.offline_folder())
    write_json(paths.source_stamp(task, kind), inputs)


def _describe_method(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    return {"settings": settings, "code": source_hashes(method_path(name).partition(":")[0])}
