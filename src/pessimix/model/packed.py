"""The fast path: BERT's and RoBERTa's layers, with their own weights, over real tokens only.

Only attention needs to know where a row ends, so only attention sees any padding.
"""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.activations import GELUActivation

from pessimix.model.dropout import dropout
from pessimix.model.layout import Layout, to_device
from pessimix.model.tokens import TokenRows

MODEL_TYPES = ("bert", "roberta", "xlm-roberta")


def is_plain(model: nn.Module) -> bool:
    """Whether the model is what its weights say. This path calls few of its modules, and would miss any change."""
    return all(
        type(module).__module__.startswith(("transformers.", "torch.nn.modules."))
        and not (module._forward_hooks or module._forward_pre_hooks)
        and getattr(module.forward, "__func__", None) is type(module).forward
        for module in model.modules()
    )


def embed(transformer: PreTrainedModel, rows: TokenRows, word_embeddings: Tensor) -> Tensor:
    """(tokens, hidden) -> (tokens, hidden), with positions and segments added."""
    config, device = transformer.config, word_embeddings.device
    positions = rows.positions if config.model_type == "bert" else _roberta_positions(rows, config.pad_token_id)
    return transformer.embeddings(
        inputs_embeds=word_embeddings[None],
        token_type_ids=to_device(rows.type_ids, device, torch.long)[None],
        position_ids=to_device(positions, device)[None],
    )[0]


def _roberta_positions(rows: TokenRows, pad_id: int) -> np.ndarray:
    """They start just past the pad id, and skip any "<pad>" that a text holds."""
    counts = np.cumsum(is_word := rows.ids != pad_id)
    return pad_id + is_word * (counts - np.repeat((counts - is_word)[rows.starts], rows.lengths))


def run_layer(layer: Any, states: Tensor, layout: Layout, first_only: bool) -> Tensor:
    """(tokens, hidden) -> (tokens, hidden), or (rows, hidden) if only position 0 is wanted."""
    attention = layer.attention.self
    if first_only:
        tokens, states = layout.pad(states), states.index_select(0, layout.starts)
        context = _attend_from_first(attention, states, tokens, layout)
    else:
        parts = (layout.pad(_linear(part, states)) for part in (attention.query, attention.key, attention.value))
        context = layout.pack([_attend(attention, *group) for group in zip(*parts, layout.masks, strict=True)])
    states = _add_and_norm(layer.attention.output, context, states)
    return _add_and_norm(layer.output, _expand(layer.intermediate, states), states)


def _expand(block: Any, states: Tensor) -> Tensor:
    expanded, activation = _linear(block.dense, states), block.intermediate_act_fn
    if isinstance(activation, GELUActivation) and not expanded.requires_grad:
        return torch.ops.aten.gelu_(expanded)  # the layer's largest tensor, so a second one would leave the cache
    return activation(expanded)


def _attend(attention: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
    query, key, value = (  # (rows, length, hidden) -> (rows, heads, length, head size)
        part.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2) for part in (query, key, value)
    )
    mask = mask[:, None, None]
    rate = attention.dropout.p if attention.training else 0.0
    if rate and query.is_cpu:  # the CPU's fused kernel has no dropout
        with _small_products():
            query, key, value = (part.float().contiguous() for part in (query, key, value))
            scores = torch.where(mask, 0.0, -torch.inf).add(query @ key.mT, alpha=query.size(-1) ** -0.5)
            context = dropout(attention.dropout, scores.softmax(-1)) @ value
    else:
        context = F.scaled_dot_product_attention(query, key, value, mask, dropout_p=rate)
    return context.transpose(1, 2).flatten(2)


def _attend_from_first(attention: Any, firsts: Tensor, tokens: list[Tensor], layout: Layout) -> Tensor:
    """(rows, hidden): what position 0 reads from each group's padded `tokens`.

    With one query a row, the key weights can be applied to the query and the value weights to the tokens'
    weighted sum. No token is then projected, so a row costs about as much as one token of another layer.
    """
    heads = attention.num_attention_heads, -1
    key, value = attention.key, attention.value
    queries = _linear(attention.query, firsts).unflatten(-1, heads)  # (rows, heads, head size)
    queries = queries * queries.size(-1) ** -0.5
    probes = torch.einsum("rhs,hsd->rhd", queries, key.weight.unflatten(0, heads))
    # The softmax ignores this term, but DDP waits for a gradient for every parameter.
    offsets = (queries * key.bias.unflatten(0, heads)).sum(-1, keepdim=True)
    sums, totals = [], []
    groups = zip(tokens, layout.split_rows(probes), layout.split_rows(offsets), layout.masks, strict=True)
    for group, probe, offset, mask in groups:
        with _small_products():
            scores = probe[:, 0].float() @ group.mT + offset[:, 0] + torch.where(mask[:, None], 0.0, -torch.inf)
            weights = dropout(attention.dropout, scores.softmax(-1))  # (rows, heads, length)
            sums.append((weights @ group)[:, None])
        totals.append(weights.sum(-1, keepdim=True)[:, None])  # which dropout moves off 1
    context = torch.einsum("rhd,hsd->rhs", layout.join_rows(sums), value.weight.unflatten(0, heads))
    return (context + layout.join_rows(totals) * value.bias.unflatten(0, heads)).flatten(1)


def _small_products() -> AbstractContextManager[object]:
    """A CPU keeps these in float32: in half precision it compiles a kernel for each shape, which costs more."""
    return torch.autocast("cpu", enabled=False)


def _add_and_norm(block: Any, update: Tensor, states: Tensor) -> Tensor:
    return block.LayerNorm(dropout(block.dropout, _linear(block.dense, update)) + states)


def _linear(linear: nn.Linear, inputs: Tensor) -> Tensor:
    """On a CPU, PyTorch hands convolutions to oneDNN, whose forward pass beats the BLAS behind `linear`."""
    if torch.is_grad_enabled() or not inputs.is_cpu:
        return linear(inputs)
    image = inputs[None, :, None].permute(0, 3, 1, 2)  # a view: one column of pixels, channels last
    return F.conv2d(image, linear.weight[..., None, None], linear.bias).permute(0, 2, 3, 1)[0, :, 0]
