"""Splitting the training rows into environments on which a reference model is least invariant."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pessimix.training.loop import Trainer

SEARCH_LEARNING_RATE = 0.01


def scale_gradients(log_probs: Tensor, labels: Tensor) -> Tensor:
    """(rows,): the slope of each row's loss in a factor w on its logits, at w = 1.

    It is the expected logit less the gold label's, which a shift leaves alone, so log-probabilities serve.
    """
    return (log_probs.exp() * log_probs).sum(-1) - log_probs.gather(1, labels[:, None])[:, 0]


def erm_scale_gradients(trainer: Trainer) -> Tensor:
    labels = torch.tensor(trainer.train.labels, dtype=torch.long)
    return scale_gradients(trainer.training_log_probs(trainer.erm()), labels)


def split_in_two(gradients: Tensor) -> Tensor:
    """Each row's environment, at the exact maximum of EIIL's objective Σ_e (Σ_i q_ie g_i)².

    The two inner sums have a fixed total, so their squares are largest when one takes every positive g.
    """
    return (gradients > 0).long()


@torch.enable_grad()
def search_environments(gradients: Tensor, count: int, steps: int, seed: int) -> Tensor:
    """Each row's environment, by ascent on BAI's objective: Σ_e (the mean of g over e)²."""
    torch.manual_seed(seed)
    # One row's pull on a mean shrinks with the data and with the model's errors. This scale keeps it well
    # above Adam's epsilon, and moves no maximum.
    gradients = F.normalize(gradients, dim=0) * len(gradients)
    preferences = torch.randn(len(gradients), count, requires_grad=True)
    optimizer = torch.optim.Adam([preferences], SEARCH_LEARNING_RATE, maximize=True, fused=True)
    for _ in range(steps):
        members = F.gumbel_softmax(preferences, hard=True)  # (rows, count)
        means = gradients @ members / members.sum(0).clamp(min=1)
        optimizer.zero_grad()
        means.square().sum().backward()
        optimizer.step()
    return preferences.argmax(-1)
