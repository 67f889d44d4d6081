"""The part of `pessimix train` that needs PyTorch."""

import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pessimix.commands.training_data import TrainingData, content_fingerprint
from pessimix.config.params import parse_settings
from pessimix.config.settings import DEFAULT_BUDGET, EncoderSettings, TrainingSettings
from pessimix.files import fingerprint, new_folder
from pessimix.model.pretrained import load_encoder, load_tokenizer
from pessimix.pipeline.code_hash import folder_hashes, source_hashes
from pessimix.pipeline.encode import encode_table
from pessimix.pipeline.monitor import ConsoleMonitor
from pessimix.training.calibration import Calibrator
from pessimix.training.checkpoints import Checkpoints
from pessimix.training.devices import new_accelerator
from pessimix.training.loop import Examples, Monitor, Trainer
from pessimix.training.methods.registry import method_class
from pessimix.training.packaging import as_classifier
from pessimix.training.run import run_method


def train_model(
    data: TrainingData,
    method_name: str,
    method_settings: dict[str, Any],
    encoder: EncoderSettings,
    training: TrainingSettings,
    seed: int,
    interface: dict[str, Any],
    out: Path,
    budget: float = DEFAULT_BUDGET,
) -> None:
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    method = parse_settings(method_class(method_name), method_settings, "--set")
    tokenizer = load_tokenizer(encoder.name, encoder.max_length)
    accelerator = new_accelerator()
    frozen = load_encoder(encoder).to(accelerator.device) if encoder.frozen_layers else None
    examples, about = {}, {}
    for name, table in data.tables.items():
        rows, truncated = encode_table(name, table, tokenizer, encoder.max_length, frozen)
        examples[name] = Examples(rows, table["label"].map(data.labels.index).to_numpy(np.int64))
        content = content_fingerprint(table)
        about[name] = {"source": data.sources[name], "content": content, "rows": len(rows), "truncated": truncated}
    del frozen

    params = {"method": method_name, "seed": seed, **asdict(method)}
    params |= {"encoder": asdict(encoder), "training": asdict(training)}
    code = source_hashes(__name__) | source_hashes(type(method).__module__) | folder_hashes(Path(encoder.name))
    checkpoints = Checkpoints(out.with_name(f".{out.name}.resume"), fingerprint([params, about, code]))
    monitor = ConsoleMonitor() if accelerator.is_main_process else Monitor()
    trainer = Trainer(
        partial(load_encoder, encoder),
        examples["train"],
        examples["dev"],
        len(data.labels),
        training,
        seed,
        monitor,
        checkpoints,
    )
    run = run_method(method, trainer)
    if accelerator.is_main_process:
        classifier = as_classifier(run, tokenizer, params, about, labels=data.labels, **interface)
        calibrator = Calibrator(data.tables["train"], data.tables["dev"], data.labels, budget)
        classifier.discount = discount = calibrator.discount(run.network.predict(examples["dev"].rows))
        with new_folder(out) as folder:
            classifier.save_pretrained(folder)
        checkpoints.clear()
        print(f"Saved epoch {run.epoch}, with dev accuracy {run.dev.accuracy:.1%}, in {out}.", file=sys.stderr)
        print(discount.describe(), file=sys.stderr)
