"""An encoder with a head, and the batched passes that run it without gradients."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from pessimix.model.encoder import Encoder
from pessimix.model.predictions import Predictions
from pessimix.model.tokens import TokenRows, batches_by_length

Advance = Callable[[int], object]  # told how many rows have just been done


def token_budget(device: torch.device) -> int:
    """Tokens in a batch: few enough to stay in a CPU's cache, or enough to fill a GPU."""
    return 2048 if device.type == "cpu" else 32_768


class Network(nn.Module):
    def __init__(self, encoder: Encoder, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, rows: TokenRows, word_embeddings: Tensor | None = None) -> Predictions:
        return self.head(self.encoder(rows, word_embeddings))

    def predict(self, rows: TokenRows, advance: Advance = int) -> Predictions:
        """On the CPU, in the rows' own order."""
        return Predictions(*self._by_batch(self, rows, advance))

    def features(self, rows: TokenRows, advance: Advance = int) -> Tensor:
        """(rows, hidden) on the CPU: what the head reads."""
        return self._by_batch(lambda batch: (self.encoder(batch),), rows, advance)[0]

    @torch.no_grad()
    def _by_batch(
        self, run: Callable[[TokenRows], tuple[Tensor, ...]], rows: TokenRows, advance: Advance
    ) -> list[Tensor]:
        self.eval()
        outputs: list[Tensor] = []
        for batch in batches_by_length(rows.lengths, token_budget(self.encoder.device)):
            parts = run(rows.take(batch))
            outputs = outputs or [torch.empty(len(rows), *part.shape[1:]) for part in parts]
            for output, part in zip(outputs, parts, strict=True):
                output[batch] = part.cpu()
            advance(len(batch))
        return outputs


@torch.no_grad()
def with_frozen_states(
    encoder: Encoder,
    rows: TokenRows,
    allocate: Callable[[tuple[int, int]], np.ndarray] | None = None,
    advance: Advance = int,
) -> TokenRows:
    """The rows with their frozen layers' output attached, so that no later pass computes it again."""
    if not encoder.frozen_layers:
        return rows
    encoder.eval()
    kept = rows.first_tokens() if encoder.wholly_frozen else rows
    shape = (len(kept.ids), encoder.hidden_size)
    states = allocate(shape) if allocate else np.empty(shape, np.float32)
    for batch in batches_by_length(rows.lengths, token_budget(encoder.device)):
        states[kept.token_index(batch)] = encoder.frozen_output(rows.take(batch)).cpu().numpy()
        advance(len(batch))
    return replace(kept, states=states)
