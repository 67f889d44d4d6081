"""Turning a finished run into the classifier that is saved."""

from dataclasses import asdict
from typing import Any

from transformers import PreTrainedTokenizerBase

from pessimix.model.classifier import Classifier
from pessimix.model.manifest import Manifest
from pessimix.training.run import Run


def outcome(run: Run) -> dict[str, Any]:
    return {"dev": asdict(run.dev), "epoch": run.epoch, "steps": run.steps}


def as_classifier(
    run: Run, tokenizer: PreTrainedTokenizerBase, params: dict[str, Any], data: dict[str, Any], **interface: Any
) -> Classifier:
    """`interface` is the manifest's labels, columns and rule. `params` and `data` go on the model card."""
    manifest = Manifest(
        max_length=params["encoder"]["max_length"],
        head=run.network.head.spec,  # type: ignore[arg-type]
        training={"params": params, "data": data, **outcome(run)},
        **interface,
    )
    return Classifier(run.network, tokenizer, manifest)
