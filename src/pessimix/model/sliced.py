"""The general path: any stock encoder, run on length-sorted slices of the batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from pessimix.model.layout import Layout, to_device
from pessimix.model.tokens import TokenRows


def layer_stack(transformer: PreTrainedModel) -> Any:
    """The module whose `layer` list can be entered part-way, or None if this kind of encoder has none."""
    match transformer.config.model_type:
        case "distilbert":
            return transformer.transformer
        case "deberta-v2" if transformer.encoder.conv is not None:
            return None  # its convolution reads the embeddings after whichever layer comes first
        case "bert" | "roberta" | "xlm-roberta" | "deberta-v2" | "electra" | "mpnet":
            return transformer.encoder
    return None


def run_slices(
    transformer: PreTrainedModel,
    rows: TokenRows,
    layout: Layout,
    word_embeddings: Tensor,
    layers: slice,
    states: Tensor | None,
) -> list[Tensor]:
    """Each slice's states after `layers`, which start from `states` where those are given."""
    inputs = {
        "inputs_embeds": layout.pad(word_embeddings),
        "attention_mask": [m.long() for m in layout.masks],
    }
    if rows.type_ids.any():
        inputs["token_type_ids"] = layout.pad(to_device(rows.type_ids, word_embeddings.device, torch.long))
    outputs = []
    for number, start in enumerate([None] * len(layout.masks) if states is None else layout.pad(states)):
        with _only(transformer, layers, start):
            output = transformer(**{name: slices[number] for name, slices in inputs.items()})
        outputs.append(output.last_hidden_state)
    return outputs


class _StartFrom(torch.nn.Module):
    """A layer that reads the given states in place of the ones handed to it."""

    def __init__(self, layer: torch.nn.Module, states: Tensor) -> None:
        super().__init__()
        self.layer, self.states = layer, states

    def forward(self, _: Tensor, *args: Any, **kwargs: Any) -> Any:
        return self.layer(self.states, *args, **kwargs)


@contextmanager
def _only(transformer: PreTrainedModel, layers: slice, states: Tensor | None) -> Iterator[None]:
    """Hide the other layers for one call, so that the stock code still builds masks and relative positions."""
    stack = layer_stack(transformer)
    if stack is None or len(stack.layer[layers]) == len(stack.layer):
        yield
        return
    whole, kept = stack.layer, stack.layer[layers]
    if states is not None:
        kept[0] = _StartFrom(kept[0], states)
    stack.layer = kept
    try:
        yield
    finally:
        stack.layer = whole
