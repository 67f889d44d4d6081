"""Integrated Gradients of the predicted label's probability, for many rows at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from pessimix.config.audit import MiningSettings
from pessimix.errors import PessimixError
from pessimix.model.memory import gradient_token_budget, in_batches, token_budget
from pessimix.predictors.network import NetworkPredictor
from pessimix.shortcuts.alignment import Aligned, pack


class Attribution(NamedTuple):
    label: int
    scores: list[float]  # one for each word
    error: float  # how far their sum is from the probability's rise over the baseline
    steps: int


def attribute(predictor: NetworkPredictor, rows: Sequence[Aligned], settings: MiningSettings) -> list[Attribution]:
    """Only the rows that miss the tolerance pay for more steps."""
    probabilities = predictor.probabilities_of_tokens(pack(rows))
    labels = probabilities.argmax(-1)
    rises = (probabilities - _baseline_probabilities(predictor, rows))[np.arange(len(rows)), labels]
    found: dict[int, Attribution] = {}
    waiting = list(range(len(rows)))
    for steps in (settings.steps * 2**doubling for doubling in range(settings.doublings + 1)):
        by_token = integrated_gradients(predictor, [rows[row] for row in waiting], labels[waiting], steps)
        for row, scores in zip(waiting, by_token, strict=True):
            by_word = np.bincount(rows[row].word_of_token + 1, scores)[1:]
            error = abs(float(scores.sum() - rises[row]))
            if not np.isfinite(error):
                raise PessimixError("The model's gradients are NaN or infinite. Its weights may be damaged.")
            found[row] = Attribution(int(labels[row]), by_word.tolist(), error, steps)
        waiting = [row for row in waiting if found[row].error > settings.tolerance]
    return [found[row] for row in range(len(rows))]


def integrated_gradients(
    predictor: NetworkPredictor, rows: Sequence[Aligned], labels: np.ndarray, steps: int, budget: int | None = None
) -> list[np.ndarray]:
    """Each row's token scores. A backward pass holds at most `budget` tokens, or one row."""

    def run(batch: np.ndarray, budget: int) -> list[np.ndarray]:
        return _one_batch(predictor, [rows[row] for row in batch], labels[batch], steps, budget)

    scores: dict[int, np.ndarray] = {}
    lengths = np.array([len(row.ids) for row in rows])
    for batch, found in in_batches(lengths, budget or gradient_token_budget(predictor.network), run):
        scores.update(zip(batch, found, strict=True))
    return [scores[row] for row in range(len(rows))]


def _one_batch(
    predictor: NetworkPredictor, rows: list[Aligned], labels: np.ndarray, steps: int, budget: int
) -> list[np.ndarray]:
    """Captum sees the packed batch as one example. Rows do not interact, so their sum has each one's gradient."""

    def total_probability(points: Tensor) -> Tensor:  # (steps, tokens, hidden) -> (steps,)
        probabilities = predictor.probabilities_at(pack(rows * len(points)), points.flatten(0, 1))
        return probabilities.unflatten(0, (len(points), -1))[:, np.arange(len(rows)), labels].sum(-1)

    tokens = pack(rows)
    inputs, baselines = _embeddings(predictor, rows)
    attributions = IntegratedGradients(total_probability).attribute(
        inputs[None], baselines[None], n_steps=steps, internal_batch_size=max(1, budget // len(tokens.ids))
    )
    return np.split(attributions[0].detach().sum(-1).cpu().numpy(), tokens.starts[1:])


def _embeddings(predictor: NetworkPredictor, rows: Sequence[Aligned]) -> tuple[Tensor, Tensor]:
    """(tokens, hidden) of the rows, and of their baselines: the pad token in place of every word."""
    embed = predictor.network.encoder.word_embeddings
    return embed(pack(rows)), embed(pack([row.blank(predictor.baseline_id) for row in rows]))


@torch.no_grad()
def _baseline_probabilities(predictor: NetworkPredictor, rows: Sequence[Aligned]) -> np.ndarray:
    """Through the embeddings, since RoBERTa and its kin would give pad ids other positions."""

    def run(batch: np.ndarray, _: int) -> np.ndarray:
        some = [rows[row] for row in batch]
        return predictor.probabilities_at(pack(some), _embeddings(predictor, some)[1]).cpu().numpy()

    found = np.empty((len(rows), len(predictor.labels)))
    for batch, probabilities in in_batches(pack(rows).lengths, token_budget(predictor.network.encoder.device), run):
        found[batch] = probabilities
    return found
