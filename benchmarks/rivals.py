"""What Pessimix is timed against. Each training returns the seconds for its steps after the warm-up."""

import tempfile
from typing import Any

import torch
import torch.nn.functional as F
import transformers
from harness import DEVICE, now
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pessimix.model.penalty import router_penalty


class LoopedMixture(nn.Module):
    """The published model, written the plain way: the stock encoder, and one module for each expert."""

    def __init__(self, encoder: PreTrainedModel, classes: int, experts: int) -> None:
        super().__init__()
        size = encoder.config.hidden_size

        def branch(outputs: int, bias: bool) -> nn.Module:
            return nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.LayerNorm(size), nn.Linear(size, outputs, bias))

        self.encoder = encoder
        self.experts = nn.ModuleList(branch(classes, True) for _ in range(experts))
        self.router = branch(experts, False)

    def forward(self, labels: Tensor, **inputs: Tensor) -> Tensor:
        features = self.encoder(**inputs).last_hidden_state[:, 0]
        weights = self.router(features).float().softmax(-1)
        probs = sum(weights[:, [k]] * expert(features).float().softmax(-1) for k, expert in enumerate(self.experts))
        penalty = torch.stack([router_penalty(group, 8, "reference") for group in weights.split(32)]).mean()
        return F.nll_loss(torch.log(probs), labels) + 0.5 * penalty


def published_recipe(model: LoopedMixture, batches: list[dict[str, Tensor]], warmup: int) -> float:
    """Rows padded to 128, a loop over the experts, and PyTorch's default AdamW."""
    model.to(DEVICE).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5)
    for step, batch in enumerate(batches):
        if step == warmup:
            start = now()
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=DEVICE.type == "cuda"):
            loss = model(**{name: values.to(DEVICE) for name, values in batch.items()})
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return now() - start


def stock_trainer(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, rows: list[dict], batch_size: int, warmup: int
) -> float:
    """transformers' Trainer on a plain one-softmax classifier, each batch padded to its longest row."""
    times = {}

    class Stopwatch(transformers.TrainerCallback):
        def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
            if state.global_step in (warmup, state.max_steps):
                times[state.global_step] = now()

    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=batch_size,
            num_train_epochs=1,
            train_sampling_strategy="sequential",  # the caller has sorted or shuffled them
            optim="adamw_torch_fused",
            max_grad_norm=0,  # nobody else clips
            bf16=DEVICE.type == "cuda",
            dataloader_pin_memory=DEVICE.type == "cuda",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        collator = transformers.DataCollatorWithPadding(tokenizer)
        trainer = transformers.Trainer(model, arguments, collator, rows, callbacks=[Stopwatch()])
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return times[max(times)] - times[warmup]


@torch.inference_mode()
def sorted_prediction(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, segments: list[list[str]], max_length: int, size: int
) -> Tensor:
    """The stock classifier's probabilities, from one call to the tokenizer and batches of rows of like length."""
    encoded = tokenizer(*segments, truncation=True, max_length=max_length)
    order = torch.tensor([len(ids) for ids in encoded["input_ids"]]).argsort()
    logits = []
    for batch in order.split(size):
        inputs = {name: [rows[row] for row in batch.tolist()] for name, rows in encoded.items()}
        logits.append(model(**tokenizer.pad(inputs, return_tensors="pt").to(DEVICE)).logits)
    return torch.cat(logits).float().softmax(-1).cpu()[order.argsort()]
