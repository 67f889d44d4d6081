"""An encoder with a head, and the batched passes that run it without gradients."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from pessimix.model.devices import autocast
from pessimix.model.encoder import Encoder
from pessimix.model.memory import in_batches, token_budget
from pessimix.model.predictions import Predictions
from pessimix.model.tokens import TokenRows

Advance = Callable[[int], object]  # told how many rows have just been done


class Network(nn.Module):
    def __init__(self, encoder: Encoder, head: nn.Module) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, rows: TokenRows, word_embeddings: Tensor | None = None) -> Predictions:
        with autocast(self.encoder):  # for a stock classifier in the encoder's place, which does not do it itself
            features = self.encoder(rows, word_embeddings)
        return self.head(features.float())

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
        budget = token_budget(self.encoder.device)
        for batch, parts in in_batches(rows.lengths, budget, lambda batch, _: run(rows.take(batch))):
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
    budget = token_budget(encoder.device)
    for batch, output in in_batches(rows.lengths, budget, lambda batch, _: encoder.frozen_output(rows.take(batch))):
        states[kept.token_index(batch)] = output.cpu().numpy()
        advance(len(batch))
    return replace(kept, states=states)
