"""The indexes that move a batch between its packed form and a few lightly padded groups.

They are worked out on the host from the rows' lengths, so that a GPU never has to report back.
"""

import numpy as np
import torch
from torch import Tensor

from pessimix.model.tokens import TokenRows, groups_by_length

# A CPU pays for each padded cell. A GPU pays more for each launch, so it takes one group.
SHORTEST_SHARE_ON_CPU = 0.75


def to_device(array: np.ndarray, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    tensor = torch.as_tensor(array, dtype=dtype)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


class Layout:
    def __init__(self, rows: TokenRows, device: torch.device, cheap_groups: bool = False) -> None:
        """With `cheap_groups`, rows that come longest first, as prediction's do, are grouped where they lie."""
        on_cpu = device.type == "cpu"
        self._in_place = cheap_groups and on_cpu and bool((np.diff(rows.lengths) <= 0).all())
        groups = list(groups_by_length(rows.lengths, 1 if self._in_place else SHORTEST_SHARE_ON_CPU * on_cpu))
        masks = [np.arange(rows.lengths[group[0]]) < rows.lengths[group, None] for group in groups]
        # A padded cell repeats its row's first token, and the mask hides it.
        cells = [rows.starts[g, None] + m * np.arange(m.shape[1]) for g, m in zip(groups, masks, strict=True)]
        token_of_cell = np.concatenate(cells, axis=None)
        real_cells = np.flatnonzero(np.concatenate(masks, axis=None))
        row_order = np.concatenate(groups)

        self.masks = [to_device(mask, device) for mask in masks]  # each (rows of the group, its longest)
        self.starts = to_device(rows.starts, device)
        self._token_of_cell = to_device(token_of_cell, device)
        self._cell_of_token = to_device(real_cells[np.argsort(token_of_cell[real_cells])], device)
        self._row_order = to_device(row_order, device)
        self._place_of_row = to_device(np.argsort(row_order), device)

    def pad(self, packed: Tensor) -> list[Tensor]:
        """(tokens, ...) -> (rows, longest, ...) for each group."""
        cells = packed if self._in_place else packed.index_select(0, self._token_of_cell)
        parts = cells.split([mask.numel() for mask in self.masks])
        return [part.unflatten(0, mask.shape) for part, mask in zip(parts, self.masks, strict=True)]

    def pack(self, groups: list[Tensor]) -> Tensor:
        """The inverse of `pad`."""
        cells = torch.cat([group.flatten(0, 1) for group in groups])
        return cells if self._in_place else cells.index_select(0, self._cell_of_token)

    def split_rows(self, by_row: Tensor) -> list[Tensor]:
        """(rows, ...) -> (rows, 1, ...) for each group."""
        return list(by_row.index_select(0, self._row_order)[:, None].split([len(m) for m in self.masks]))

    def join_rows(self, groups: list[Tensor]) -> Tensor:
        """Position 0 of each group's rows, in the batch's own order."""
        return torch.cat([group[:, 0] for group in groups]).index_select(0, self._place_of_row)
