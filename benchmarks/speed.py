"""Time training and prediction against the published recipe and stock transformers, on the same rows."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import rivals
import torch
import transformers
from harness import DEVICE, median_seconds, now, parser, read_rows, seconds
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from pessimix.config.settings import DeviceSettings, TrainingSettings
from pessimix.model.devices import cpu_has_bf16
from pessimix.model.encoder import Encoder
from pessimix.model.heads import MixtureHead
from pessimix.model.manifest import Manifest
from pessimix.model.network import Advance, Network
from pessimix.model.pretrained import load_tokenizer
from pessimix.model.tokens import TokenRows, tokenize
from pessimix.predictors.classifier import Classifier
from pessimix.training.loop import Examples, Monitor, Trainer
from pessimix.training.methods.mos import Mos

MAX_LENGTH = 128
SORTED_TOGETHER = 50  # batches, as in transformers' LengthGroupedSampler
ON_GPU = DEVICE.type == "cuda"


class Stopwatch(Monitor):
    def __init__(self, warmup: int) -> None:
        self.warmup, self.times = warmup, []

    @contextmanager
    def phase(self, name: str, steps: int) -> Iterator[Advance]:
        counter = iter(range(1, steps + 1))
        yield lambda _: next(counter) in (self.warmup, steps) and self.times.append(now())


def new_encoder(config: transformers.PretrainedConfig) -> transformers.PreTrainedModel:
    """Random weights take as long as trained ones, and need only the model's config and tokenizer."""
    encoder = AutoModel.from_config(config, dtype=torch.float32)
    encoder.pooler = None
    return encoder


def our_training(
    config: transformers.PretrainedConfig,
    train: Examples,
    options: argparse.Namespace,
    compile: bool = False,
    precision: str = "auto" if ON_GPU else "fp32",  # as the rivals have
) -> float:
    stopwatch, few = Stopwatch(options.warmup), np.arange(2)
    settings = TrainingSettings(epochs=1, batch_size=options.batch_size, compile=compile)
    dev = Examples(train.rows.take(few), train.labels[few])
    trainer = Trainer(
        lambda: Encoder(new_encoder(config)), train, dev, config.num_labels, settings, 0, stopwatch,
        device=DeviceSettings(precision=precision),
    )  # fmt: skip
    Mos(options.experts).fit(trainer)
    return stopwatch.times[1] - stopwatch.times[0]


def forward_flops(config: transformers.PretrainedConfig, rows: TokenRows, experts: int) -> float:
    """The matrix products that the rows need, with no padding and the last layer for position 0 only."""
    size, tokens = config.hidden_size, float(rows.lengths.sum())
    layer = 4 * size**2 + 2 * size * getattr(config, "intermediate_size", 4 * size)
    lower = (config.num_hidden_layers - 1) * (tokens * layer + 2 * size * float((rows.lengths**2).sum()))
    last = tokens * 2 * config.num_attention_heads * size + len(rows) * layer
    return 2 * (lower + last + len(rows) * (experts + 1) * size**2)


def matrix_product_rate() -> float:
    size, dtype = (8192, torch.bfloat16) if ON_GPU else (2048, torch.float32)
    matrix = torch.randn(size, size, device=DEVICE, dtype=dtype)
    return 2 * size**3 / min(seconds(lambda: matrix @ matrix) for _ in range(8))


def show(title: str, rows: int, times: dict[str, float], flops: float, peak: float) -> None:
    print(f"\n{title}, {rows:,} rows\n{'':34}{'rows/s':>10}{'ours is':>10}")
    for name, taken in times.items():
        print(f"{name:34}{rows / taken:10.1f}{taken / times['Pessimix']:9.2f}×")
    rate = flops / times["Pessimix"]
    print(f"Pessimix does {rate / 1e9:,.0f} GFLOP/s of needed products: {rate / peak:.0%} of the rate above")


def sorted_batches(lengths: np.ndarray, size: int, count: int) -> np.ndarray:
    """(count, size) row numbers: an even spread of the batches that sorting all these rows by length gives.

    Sorting only the few rows that are timed would leave a rival more padding than it has in a whole epoch.
    """
    batches = np.argsort(-lengths, kind="stable").reshape(-1, size)
    return batches[((np.arange(count) + 0.5) * len(batches) / count).astype(int)]


def time_training(options: argparse.Namespace, peak: float) -> None:
    size, warmup = options.batch_size, options.warmup
    segments, labels = read_rows(options.data, options.text, size * max(SORTED_TOGETHER, options.steps))
    config = AutoConfig.from_pretrained(options.encoder, num_labels=max(labels) + 1)
    tokenizer = load_tokenizer(options.encoder, MAX_LENGTH)
    pool = tokenize(tokenizer, segments, MAX_LENGTH)[0]
    warming, timed = np.arange(size * warmup), sorted_batches(pool.lengths, size, options.steps).ravel()
    by_length = np.concatenate([warming, timed])
    shuffled = np.concatenate([warming, np.random.default_rng(0).permutation(timed)])
    # Placed so that the loop's own order, for seed 0 and epoch 0, is `shuffled`.
    placed = shuffled[np.argsort(np.random.default_rng([0, 0]).permutation(len(shuffled)))]
    train = Examples(pool.take(placed), np.array(labels)[placed])

    def rows(order: np.ndarray) -> list[dict]:
        encode = partial(tokenizer, truncation=True, max_length=MAX_LENGTH)
        return [{**encode(*(texts[row] for texts in segments)), "labels": labels[row]} for row in order]

    def stock_trainer(order: np.ndarray) -> float:
        model = AutoModelForSequenceClassification.from_config(config, dtype=torch.float32)
        return rivals.stock_trainer(model, tokenizer, rows(order), size, warmup)

    def published_recipe() -> float:
        pad = transformers.DataCollatorWithPadding(tokenizer, padding="max_length", max_length=MAX_LENGTH)
        model = rivals.LoopedMixture(new_encoder(config), config.num_labels, options.experts)
        return rivals.published_recipe(model, [pad(rows(batch)) for batch in shuffled.reshape(-1, size)], warmup)

    contenders = {
        "Pessimix": partial(our_training, config, train, options),
        "Trainer, sorted by length": partial(stock_trainer, by_length),
    }
    if not options.strongest:
        contenders |= {"Trainer, shuffled": partial(stock_trainer, shuffled), "the published recipe": published_recipe}
    if DEVICE.type == "cpu" and cpu_has_bf16():
        contenders["Pessimix, bf16"] = partial(our_training, config, train, options, precision="bf16")
    if options.compile:
        contenders["Pessimix, compile: true"] = partial(our_training, config, train, options, compile=True)
    title = f"Training at batch {size}, {pool.lengths[timed].mean():.1f} tokens a row"
    flops = 3 * forward_flops(config, pool.take(timed), options.experts)
    show(title, len(timed), median_seconds(contenders, options.rounds), flops, peak)


def time_prediction(options: argparse.Namespace, peak: float) -> None:
    segments, _ = read_rows(options.data, options.text, options.predict_rows)
    config = AutoConfig.from_pretrained(options.encoder, num_labels=3)
    tokenizer = load_tokenizer(options.encoder, MAX_LENGTH)
    head = MixtureHead(config.hidden_size, 3, options.experts)
    network = Network(Encoder(new_encoder(config)), head).to(DEVICE)
    ours = Classifier(network, tokenizer, Manifest(["a", "b", "c"], options.text, MAX_LENGTH, head.spec))
    model = AutoModelForSequenceClassification.from_config(config, dtype=torch.bfloat16 if ON_GPU else torch.float32)
    stock = transformers.pipeline("text-classification", model.eval(), tokenizer=tokenizer, device=DEVICE)
    texts = list(zip(*segments, strict=True))
    named = [dict(zip(("text", "text_pair"), row, strict=False)) for row in texts]
    runs = {
        "Pessimix": lambda count: ours.predict(texts[:count]),
        "stock model, sorted by length": lambda count: rivals.sorted_prediction(
            stock.model, tokenizer, [each[:count] for each in segments], MAX_LENGTH, 256 if ON_GPU else 32
        ),
    }
    if not options.strongest:
        runs["pipeline, batch 32, file order"] = lambda count: stock(
            named[:count], batch_size=32, truncation=True, max_length=MAX_LENGTH, top_k=None
        )
    for run in runs.values():
        run(64)
    contenders = {name: partial(seconds, partial(run, len(texts))) for name, run in runs.items()}
    flops = forward_flops(config, tokenize(tokenizer, segments, MAX_LENGTH)[0], options.experts)
    show("Prediction from text", len(texts), median_seconds(contenders, options.rounds), flops, peak)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--batch-size", type=int, default=64 if ON_GPU else 32)
    arguments.add_argument("--warmup", type=int, default=20 if ON_GPU else 2)
    arguments.add_argument("--steps", type=int, default=200 if ON_GPU else 10)
    arguments.add_argument("--predict-rows", type=int, default=20_000 if ON_GPU else 1024)
    arguments.add_argument("--rounds", type=int, default=5)
    arguments.add_argument("--compile", action="store_true", help="also time torch.compile")
    arguments.add_argument("--strongest", action="store_true", help="time only the rivals that sort by length")
    options = arguments.parse_args()
    transformers.logging.set_verbosity_error()
    peak = matrix_product_rate()
    machine = torch.cuda.get_device_name() if ON_GPU else f"{DEVICE.type}, {torch.get_num_threads()} threads"
    print(f"{options.encoder}, K = {options.experts}, on {machine}")
    print(f"PyTorch's large matrix product runs at {peak / 1e9:,.0f} GFLOP/s")
    time_training(options, peak)
    time_prediction(options, peak)


if __name__ == "__main__":
    main()
