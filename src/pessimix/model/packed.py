"""The fast path: BERT's and RoBERTa's layers, with their own weights, over real tokens only.

Only attention needs to know where a row ends, so only attention sees any padding.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import PreTrainedModel

from pessimix.model.layout import Layout, to_device
from pessimix.model.tokens import TokenRows

MODEL_TYPES = ("bert", "roberta", "xlm-roberta")


def embed(transformer: PreTrainedModel, rows: TokenRows, word_embeddings: Tensor) -> Tensor:
    """(tokens, hidden) -> (tokens, hidden), with positions and segments added."""
    config, device = transformer.config, word_embeddings.device
    first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
    return transformer.embeddings(
        inputs_embeds=word_embeddings[None],
        token_type_ids=to_device(rows.type_ids, device, torch.long)[None],
        position_ids=to_device(rows.positions + first_position, device)[None],
    )[0]


def run_layer(layer: Any, states: Tensor, layout: Layout, first_only: bool) -> Tensor:
    """(tokens, hidden) -> (tokens, hidden), or (rows, hidden) if only position 0 is wanted."""
    attention = layer.attention.self
    keys, values = (layout.pad(_linear(part, states)) for part in (attention.key, attention.value))
    if first_only:
        states = states.index_select(0, layout.starts)
    split, join = (layout.split_rows, layout.join_rows) if first_only else (layout.pad, layout.pack)
    queries = split(_linear(attention.query, states))
    context = join([_attend(attention, *group) for group in zip(queries, keys, values, layout.masks, strict=True)])
    states = _add_and_norm(layer.attention.output, context, states)
    expanded = layer.intermediate.intermediate_act_fn(_linear(layer.intermediate.dense, states))
    return _add_and_norm(layer.output, expanded, states)


def _attend(attention: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    query, key, value = (  # (rows, length, hidden) -> (rows, heads, length, head size)
        part.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2) for part in (query, key, value)
    )
    mask = mask[:, None, None]
    rate = attention.dropout.p if attention.training else 0.0
    if rate and query.is_cpu:  # the CPU's fused kernel has no dropout
        scores = (query * query.size(-1) ** -0.5) @ key.mT + torch.where(mask, 0.0, -torch.inf)
        context = _dropout(attention.dropout, scores.softmax(-1)) @ value
    else:
        context = F.scaled_dot_product_attention(query, key, value, mask, dropout_p=rate)
    return context.transpose(1, 2).flatten(2)


def _add_and_norm(block: Any, update: Tensor, states: Tensor) -> Tensor:
    return block.LayerNorm(_dropout(block.dropout, _linear(block.dense, update)) + states)


def _linear(linear: nn.Linear, inputs: Tensor) -> Tensor:
    """On a CPU, PyTorch hands convolutions to oneDNN, whose forward pass beats the BLAS behind `linear`."""
    if torch.is_grad_enabled() or not inputs.is_cpu:
        return linear(inputs)
    image = inputs[None, :, None].permute(0, 3, 1, 2)  # a view: one column of pixels, channels last
    return F.conv2d(image, linear.weight[..., None, None], linear.bias).permute(0, 2, 3, 1)[0, :, 0]


def _dropout(dropout: nn.Dropout, inputs: Tensor) -> Tensor:
    """Dropout at the rate's nearest 65,536th. The CPU's generator is serial, so one draw serves four cells."""
    if not (inputs.is_cpu and dropout.training and 0 < dropout.p < 1):
        return dropout(inputs)
    draws = torch.empty((inputs.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    cells = draws.view(torch.int16)[: inputs.numel()].view(inputs.shape)
    dropped = int(dropout.p * 2**16 + 0.5)
    return inputs * (cells >= dropped - 2**15).to(inputs.dtype).mul_(2**16 / (2**16 - dropped))
