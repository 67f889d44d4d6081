"""L_aux: the penalty that pushes rows to different experts (Honda et al., eq. 3).

With G the matrix of products π_i·π_j over a group of M rows, each row may share its expert with s others for free.

- `reference`, the authors' code and so their published figures, is ‖G‖_F / √(M(M − 1)), without the diagonal and
  without every entry that reaches its row's s-th largest. It drops ties, so a router that gives every row exactly the
  same weights costs nothing. That is why the penalty is computed in float32.
- `paper`, their equation 3, is ‖G − I‖_F / √(M(M − 1 − s)), without the s largest entries of each row.
"""

import math

import torch
from torch import Tensor

from pessimix.config.settings import PenaltySettings, require_range
from pessimix.errors import PessimixError


def router_penalty(weights: Tensor, s: int, form: str) -> Tensor:
    """The penalty over one group of rows, each of which may share its expert with `s` others for free."""
    if form not in ("paper", "reference"):
        raise PessimixError(f'The penalty has no form "{form}". Its forms are paper and reference.')
    if weights.ndim != 2:
        raise PessimixError(f"The router's weights must be rows × experts, not {tuple(weights.shape)}.")
    require_range("s", s, 0)
    # The reference form drops ties, and half precision would make ties of near misses.
    weights = weights.to(torch.promote_types(weights.dtype, torch.float32))
    rows = len(weights)
    if rows <= s + 1:
        return weights.sum() * 0
    with torch.autocast(weights.device.type, enabled=False):
        overlap = weights @ weights.T  # (rows, rows)
    identity = torch.eye(rows, device=weights.device, dtype=weights.dtype)
    if form == "paper":
        excess = overlap - identity
        return excess.scatter(1, excess.topk(s).indices, 0).norm() / math.sqrt(rows * (rows - 1 - s))
    excess = overlap * (1 - identity)
    if s:
        excess = excess * (excess < excess.topk(s).values[:, -1:])
    return excess.norm() / math.sqrt(rows * (rows - 1))


def grouped_penalty(weights: Tensor, settings: PenaltySettings) -> Tensor:
    """The mean over consecutive groups, a short last one counting for less. Rows must be in random order."""
    groups = weights.split(settings.group_size)
    terms = [router_penalty(group, settings.s, settings.form) * len(group) for group in groups]
    return torch.stack(terms).sum() / len(weights)
