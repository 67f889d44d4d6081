"""Giving a model a threshold, from its scores on dev."""

from dataclasses import replace
from typing import Any

import numpy as np

from pessimix.config.settings import ThresholdTarget
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError, warn
from pessimix.evaluation.thresholds import fit_threshold
from pessimix.model.manifest import Manifest
from pessimix.predictors.adjusted import without_threshold
from pessimix.progress import progress


def set_threshold(model: Any, target: ThresholdTarget, texts: Texts, gold: np.ndarray) -> Any:
    with progress("Scoring dev", len(gold)) as advance:
        by_rule = without_threshold(model.predictor()).answer_by_rule(texts, advance)
    found = fit_threshold(by_rule, gold, model.labels, target, model.manifest.rule)
    return replace(model, manifest=replace(model.manifest, threshold=found))


def with_threshold_renewed(model: Any, made_from: Manifest | None, texts: Texts, gold: np.ndarray) -> Any:
    """Its scores have changed, so the old threshold would no longer meet the old target."""
    if not made_from or not made_from.threshold:
        return model
    try:
        return set_threshold(model, made_from.threshold.target, texts, gold)
    except PessimixError as error:  # the work that made the model is worth more than its threshold
        warn(f"The new model has no threshold. {error}")
        return model
