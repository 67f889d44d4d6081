"""Check params.yaml and the cards, then write one small file for each thing that a stage may depend on.

Stages read their settings from these files, so what DVC records is what they ran with.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pessimix.config.cards import load_card
from pessimix.config.params import Params, TaskParams, parse_settings
from pessimix.data.sources import describe_inputs
from pessimix.errors import PessimixError
from pessimix.files import write_json
from pessimix.pipeline import paths
from pessimix.pipeline.code_hash import PACKAGE, folder_hashes, source_hashes, text_hash
from pessimix.training.methods.registry import method_class, method_path

STAGES = (
    "download", "validate", "encode", "train", "choose", "predict", "calibrate", "evaluate", "mine", "score", "export",
    "report",
)  # fmt: skip
ALWAYS_RUN = ("erm", "mos")


def stamp() -> None:
    params = Params.load()
    if listed := [name for name in ALWAYS_RUN if name in params.methods]:
        raise PessimixError(f"params.yaml lists {listed[0]} under `methods`, but it always runs. Remove it there.")
    for task in params.tasks:
        _stamp_task(task, params.for_task(task), params.compute.devices)
    shared = {
        "tasks": params.tasks,
        "runs": {"models": ["erm", "mos", "ablation", *params.methods], "seeds": params.seeds},
        "experts": params.sweep.experts,
        "alpha": params.sweep.alphas,
        "report": params.report.model_dump(),
        "device": asdict(params.compute.device_settings),
    }
    for name, value in shared.items():
        write_json(paths.shared_stamp(name), value)
    for stage in STAGES:
        hashes = source_hashes(f"pessimix.pipeline.{stage}")
        if stage == "report":
            hashes |= {path.name: text_hash(path) for path in sorted(PACKAGE.glob("report/templates/*"))}
        write_json(paths.code_stamp(stage), hashes)


def stamp_ood() -> None:
    """Apart from `stamp`, so that the graph shows that nothing of an OOD set reaches a model."""
    for task in Params.load().tasks:
        _stamp_sources(task, "ood")


def _stamp_task(task: str, params: TaskParams, devices: int) -> None:
    _stamp_sources(task, "iid")
    card = load_card(paths.card(task))
    sections = params.model_dump(exclude={"methods", "penalty"})
    sections["encoder"] = {"settings": sections["encoder"], "files": folder_hashes(Path(params.encoder.name))}
    sections |= {"favoured_label": card.favoured_label, "description": card.description}
    # The one part of `compute` that changes a result: each process draws its own dropout.
    sections["training"] = {"settings": sections["training"], "devices": devices}
    sections["methods/erm"] = _describe_method("erm", {})
    sections["methods/mos"] = _describe_method("mos", {"penalty": asdict(params.penalty)})
    for name, values in params.methods.items():
        kind = method_class(name)
        settings = asdict(parse_settings(kind, values or {}, f"methods.{name} in params.yaml"))
        sections[f"methods/{name}"] = _describe_method(name, settings)
    for name, value in sections.items():
        write_json(paths.stamp(task, name), value)


def _stamp_sources(task: str, kind: str) -> None:
    inputs = describe_inputs(load_card(paths.card(task)), kind, Path(), paths.offline_folder())
    write_json(paths.source_stamp(task, kind), inputs)


def _describe_method(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    return {"settings": settings, "code": source_hashes(method_path(name).partition(":")[0])}
