"""From encoded rows and settings to a trained classifier. The Python call and the pipeline both end here."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from pessimix.config.settings import DeviceSettings, EncoderSettings, TrainingSettings
from pessimix.model.manifest import Manifest
from pessimix.model.network import Network
from pessimix.model.pretrained import load_encoder, load_tokenizer, revision_of
from pessimix.predictors.classifier import Classifier
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.loop import Examples, Trainer
from pessimix.training.methods.base import Method
from pessimix.training.monitor import Monitor
from pessimix.training.run import Run, run_method


@dataclass(frozen=True)
class Plan:
    """The settings that, with the rows, decide a model."""

    method_name: str
    method: Method
    encoder: EncoderSettings
    training: TrainingSettings
    seed: int

    def params(self) -> dict[str, Any]:
        named = {"method": self.method_name, "seed": self.seed, **asdict(self.method)}
        return named | {"encoder": asdict(self.encoder), "training": asdict(self.training)}


def fit_classifier(
    plan: Plan,
    examples: Mapping[str, Examples],
    about: Mapping[str, Any],
    labels: list[str],
    text_columns: list[str],
    device: DeviceSettings,
    monitor: Monitor,
    checkpoints: Checkpoints | None = None,
    load_erm: Callable[[], tuple[Network, int]] | None = None,
) -> tuple[Classifier, Run]:
    """`examples` has train and dev, and `about` what the model card says of each."""
    tokenizer = load_tokenizer(plan.encoder.name, plan.encoder.max_length)
    revision = revision_of(plan.encoder.name)
    trainer = Trainer(
        load_encoder=partial(load_encoder, plan.encoder),
        train=examples["train"],
        dev=examples["dev"],
        classes=len(labels),
        settings=plan.training,
        seed=plan.seed,
        monitor=monitor,
        checkpoints=checkpoints,
        load_erm=load_erm,
        device=device,
        labels=labels,
    )
    run = run_method(plan.method, trainer)
    training = {"params": plan.params(), "data": dict(about), **outcome(run)}
    if revision:
        training["encoder_revision"] = revision
    head: Any = run.network.head.spec
    manifest = Manifest(labels, text_columns, plan.encoder.max_length, head, training=training)
    return Classifier(run.network, tokenizer, manifest), run


def outcome(run: Run) -> dict[str, Any]:
    return {"dev": asdict(run.dev), "epoch": run.epoch, "steps": run.steps}
