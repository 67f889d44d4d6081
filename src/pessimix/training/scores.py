"""Scoring a model on the dev set, after each epoch and at the end."""

import numpy as np

from pessimix.config.settings import PenaltySettings
from pessimix.model.penalty import grouped_penalty
from pessimix.model.predictions import Predictions
from pessimix.model.rules import mixture
from pessimix.training.examples import Examples
from pessimix.training.selection import DevScores


def score_dev(
    predictions: Predictions, dev: Examples, balance_classes: bool = False, penalty: PenaltySettings | None = None
) -> DevScores:
    """Rows count by `dev.weights`. With `balance_classes` every class counts the same in the loss, as in training."""
    log_probs = mixture(predictions).double().numpy()
    right, losses = log_probs.argmax(-1) == dev.labels, -log_probs[np.arange(len(dev)), dev.labels]
    weights = np.ones(len(dev)) if dev.weights is None else dev.weights
    class_totals = np.bincount(dev.labels, weights)
    balanced = weights / np.where(class_totals > 0, class_totals, 1)[dev.labels]
    aux = 0.0
    if penalty:
        # The penalty depends on which rows share a group, so every run is scored on the same shuffle.
        shuffle = np.random.default_rng(0).permutation(len(dev))
        aux = grouped_penalty(predictions.router_log_weights[shuffle].exp(), penalty).item()
    return DevScores(
        accuracy=float(np.average(right, weights=weights)),
        main_loss=float(np.average(losses, weights=balanced if balance_classes else weights)),
        aux_loss=aux,
        # Rounded, so that equal recalls tie whichever rows were the right ones.
        balanced_accuracy=round(float(np.average(right, weights=balanced)), 12),
    )
