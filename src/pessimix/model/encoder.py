"""A BERT-like encoder as a function from rows of tokens to the last state at position 0."""

from contextlib import AbstractContextManager
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from pessimix.errors import PessimixError, argument
from pessimix.model import packed, sliced
from pessimix.model.devices import autocast
from pessimix.model.layout import Layout, to_device
from pessimix.model.recomputing import recomputed, same_dropout
from pessimix.model.tokens import TokenRows

# These call their pooler without asking whether it is there. Its output is not read.
ALWAYS_POOL = ("squeezebert", "layoutlm")


class Encoder(nn.Module):
    """Frozen layers, and the embeddings below them, get no gradient and no dropout."""

    def __init__(self, transformer: PreTrainedModel, frozen_layers: int | Literal["all"] = 0) -> None:
        super().__init__()
        self.transformer = transformer
        if transformer.config.model_type in ALWAYS_POOL and transformer.pooler is None:
            transformer.pooler = nn.Identity()
        self.depth: int = transformer.config.num_hidden_layers
        self.hidden_size: int = transformer.config.hidden_size
        self.fast_path = transformer.config.model_type in packed.MODEL_TYPES
        self.precision = "auto"
        self.gradient_checkpointing = False
        self._run_layer = packed.run_layer
        self.freeze(frozen_layers)

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    @property
    def wholly_frozen(self) -> bool:
        return self.frozen_layers == self.depth

    def freeze(self, layers: int | Literal["all"]) -> None:
        count = self.depth if layers == "all" else layers
        if count > self.depth:
            raise PessimixError(f"frozen_layers is {count}, but the encoder has only {self.depth} layers.")
        if 0 < count < self.depth and sliced.layer_stack(self.transformer) is None:
            kind = self.transformer.config.model_type
            raise PessimixError(f"This {kind} encoder cannot be frozen in part. Set frozen_layers to 0 or all.")
        self.frozen_layers = count
        self.transformer.requires_grad_(False)
        for module in self._trained_modules():
            module.requires_grad_(True)
        self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        super().train(False)
        self.training = mode
        for module in self._trained_modules():
            module.train(mode)
        return self

    def use_gradient_checkpointing(self) -> None:
        self.gradient_checkpointing = True
        if self.fast_path or self.wholly_frozen:
            return
        if not self.transformer.supports_gradient_checkpointing:
            raise PessimixError(
                f"This {self.transformer.config.model_type} encoder has no gradient checkpointing. Turn off "
                f"{argument('gradient_checkpointing')}, and save memory with {argument('micro_batch_size')} instead."
            )
        # Later releases of transformers have renamed it, and warn of the old name.
        enable = getattr(self.transformer, "activation_checkpointing_enable", None)
        (enable or self.transformer.gradient_checkpointing_enable)(
            {"use_reentrant": False, "context_fn": self._same_dropout}
        )

    def compile_layers(self) -> None:
        """Compile the fast path's layer, once for all layers and batch shapes."""
        self._run_layer = torch.compile(packed.run_layer, dynamic=True)

    def forward(self, rows: TokenRows, word_embeddings: Tensor | None = None) -> Tensor:
        """(rows, hidden). `word_embeddings`, one for each token, stand in for those of the rows' ids."""
        if rows.states is None:
            return self._run(rows, word_embeddings, None, slice(0, self.depth))
        states = to_device(rows.states, self.device)
        if self.wholly_frozen:
            return states[to_device(rows.starts, self.device)]
        return self._run(rows, None, states, slice(self.frozen_layers, self.depth))

    def by_micro_batch(self, rows: TokenRows, size: int | None) -> Tensor:
        """`self(rows)`, with the activations of at most `size` rows in memory at a time.

        The backward pass takes the micro-batches from last to first, and runs each again when it gets there. So a
        loss sees all the rows' features at once, and its gradient is accumulated over the micro-batches.
        """
        if size is None or len(rows) <= size or self.wholly_frozen:
            return self(rows)
        *earlier, last = (rows.take(part) for part in np.split(np.arange(len(rows)), range(size, len(rows), size)))
        return torch.cat([*(recomputed(self.device, self, part) for part in earlier), self(last)])

    def frozen_output(self, rows: TokenRows) -> Tensor:
        """(tokens, hidden) above the frozen layers, or (rows, hidden) if those are all of them."""
        return self._run(rows, None, None, slice(0, self.frozen_layers))

    def word_embeddings(self, rows: TokenRows) -> Tensor:
        embeddings = self.transformer.get_input_embeddings()
        size = getattr(embeddings, "num_embeddings", len(embeddings.weight))
        if (highest := int(rows.ids.max(initial=0))) >= size:
            raise PessimixError(
                f"The tokenizer gave token {highest:,}, but the encoder has embeddings for {size:,}. "
                "Use the tokenizer that it was trained with, or resize its embeddings."
            )
        return embeddings(to_device(rows.ids, self.device, torch.long))

    def _run(self, rows: TokenRows, words: Tensor | None, states: Tensor | None, layers: slice) -> Tensor:
        layout = Layout(rows, self.device, cheap_groups=self.fast_path)
        words = self.word_embeddings(rows) if words is None else words
        to_the_top = layers.stop == self.depth
        with autocast(self):
            if not self.fast_path:
                slices = sliced.run_slices(self.transformer, rows, layout, words, layers, states)
                return (layout.join_rows(slices) if to_the_top else layout.pack(slices)).float()
            states = packed.embed(self.transformer, rows, words) if states is None else states
            for number in range(self.depth)[layers]:
                arguments = (self.transformer.encoder.layer[number], states, layout, number == self.depth - 1)
                if self.gradient_checkpointing and self.training:
                    states = recomputed(self.device, self._run_layer, *arguments)
                else:
                    states = self._run_layer(*arguments)
            return states.float()

    def _same_dropout(self) -> tuple[AbstractContextManager[None], AbstractContextManager[None]]:
        return same_dropout(self.device)

    def _trained_modules(self) -> list[nn.Module]:
        if self.frozen_layers == 0:
            return [self.transformer]
        stack = sliced.layer_stack(self.transformer)
        return [] if stack is None else list(stack.layer[self.frozen_layers :])
