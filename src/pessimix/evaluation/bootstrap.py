"""Paired bootstrap intervals for the difference between two models."""

import numpy as np

RESAMPLES = 1000


def paired_gain(right: np.ndarray, baseline_right: np.ndarray, gold: np.ndarray) -> dict[str, dict[str, float]]:
    """The gain in accuracy and balanced accuracy, with 95% intervals. The first two are (seeds, rows).

    Seeds and rows are both resampled, and both models get the same ones: seeds often matter more than rows.
    """
    difference = right.astype(float) - baseline_right
    seeds, rows = difference.shape
    generator = np.random.default_rng(0)

    def gains(seed_numbers: np.ndarray, row_numbers: np.ndarray) -> tuple[float, float]:
        by_row, classes = difference[seed_numbers].mean(0)[row_numbers], gold[row_numbers]
        counts = np.bincount(classes)
        return by_row.mean(), float(np.mean(np.bincount(classes, by_row)[counts > 0] / counts[counts > 0]))

    draws = [
        gains(generator.integers(seeds, size=seeds), generator.integers(rows, size=rows)) for _ in range(RESAMPLES)
    ]
    estimates, (lows, highs) = gains(np.arange(seeds), np.arange(rows)), np.quantile(draws, [0.025, 0.975], axis=0)
    return {
        metric: {"mean": float(mean), "low": float(low), "high": float(high)}
        for metric, mean, low, high in zip(("accuracy", "balanced_accuracy"), estimates, lows, highs, strict=True)
    }
