"""Training only the embeddings of the task's own tokens. AdamW would otherwise update every row at every step."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from pessimix.model.encoder import Encoder
from pessimix.model.tokens import TokenRows

LARGEST_SHARE = 0.5  # of the table. With more, little is saved, and a second copy costs memory


class _SomeRows(nn.Embedding):
    """The rows of some tokens, and a last row of ones that no token uses.

    A row that never has a gradient only shrinks by weight decay, so the last row records the factor for all the others.
    """

    places: Tensor

    def __init__(self, whole: nn.Embedding, tokens: Tensor) -> None:
        weight = whole.weight.detach()
        places = tokens.new_zeros(len(weight)).index_put((tokens,), torch.arange(len(tokens), device=tokens.device))
        padding = None if whole.padding_idx is None else int(places[whole.padding_idx])
        rows = torch.cat([weight[tokens], torch.ones_like(weight[:1])])
        super().__init__(len(rows), whole.embedding_dim, padding_idx=padding, _weight=rows)
        self.num_embeddings = whole.num_embeddings
        self.register_buffer("places", places, persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(self.places[input])


@contextmanager
def only_tokens_of(sets: Iterable[TokenRows], encoder: Encoder) -> Iterator[None]:
    """Inside, the encoder reads no other rows. Afterwards its whole table is as if all of it had been trained."""
    if (tokens := _tokens_to_train(sets, encoder)) is None:
        yield
        return
    whole = encoder.transformer.get_input_embeddings()
    encoder.transformer.set_input_embeddings(some := _SomeRows(whole, tokens))
    try:
        yield
    finally:
        with torch.no_grad():
            whole.weight.mul_(some.weight[-1])[tokens] = some.weight[:-1]
        encoder.transformer.set_input_embeddings(whole)


def _tokens_to_train(sets: Iterable[TokenRows], encoder: Encoder) -> Tensor | None:
    """Only the fast path is known to read the table through its module alone. A stock classifier has none."""
    if not getattr(encoder, "fast_path", False) or encoder.frozen_layers:
        return None
    whole = encoder.transformer.get_input_embeddings()
    seen = np.unique(np.concatenate([[whole.padding_idx or 0], *(np.unique(rows.ids) for rows in sets)]))
    if seen[-1] >= whole.num_embeddings or len(seen) > LARGEST_SHARE * whole.num_embeddings:
        return None
    return torch.as_tensor(seen, device=whole.weight.device)
