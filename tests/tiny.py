"""Tiny random encoders and a synthetic task, made on the spot so that no test needs the network."""

import string

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, BertTokenizer

from pessimix.config.settings import TrainingSettings
from pessimix.model.encoder import Encoder
from pessimix.model.tokens import TokenRows
from pessimix.training.loop import Examples, Trainer

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = ["the", "a", "not", "good", "bad", "film", "cat", "dog", "is", "was", "very"]
FAMILIES = ["bert", "roberta", "distilbert", "deberta-v2"]


def tokenizer(words=WORDS):
    """WordPiece over whole `words`; anything else falls apart into letters."""
    characters = string.ascii_lowercase + string.digits
    pieces = [*SPECIAL, *words, *characters, *string.punctuation, *(f"##{c}" for c in characters)]
    return BertTokenizer(vocab={piece: number for number, piece in enumerate(dict.fromkeys(pieces))})


def config(family="bert", dropout=0.0, layers=2, vocab_size=128, **extra):
    shared = {"vocab_size": vocab_size, "max_position_embeddings": 132, "initializer_range": 0.1, **extra}
    if family == "distilbert":
        sizes = {"dim": 16, "hidden_dim": 32, "n_heads": 2, "n_layers": layers}
        return AutoConfig.for_model(family, dropout=dropout, attention_dropout=dropout, **sizes, **shared)
    if family == "deberta-v2":  # as DeBERTa-v3 sets it
        shared |= {"relative_attention": True, "position_buckets": 8, "pos_att_type": ["p2c", "c2p"]}
        shared |= {"position_biased_input": False, "norm_rel_ebd": "layer_norm", "share_att_key": True}
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 32,
        "num_attention_heads": 2,
        "num_hidden_layers": layers,
    }
    dropouts = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    return AutoConfig.for_model(family, **sizes, **dropouts, **shared)


def transformer(family="bert", **options):
    torch.manual_seed(0)
    model = AutoModel.from_config(config(family, **options))
    if hasattr(model, "pooler"):
        model.pooler = None
    return model


def save_encoder(folder, words=WORDS, **options):
    vocabulary = tokenizer(words)
    transformer(vocab_size=len(vocabulary), **options).save_pretrained(folder)
    vocabulary.save_pretrained(folder)
    return folder


def random_rows(lengths, pairs=False, seed=0):
    lengths = np.array(lengths)
    ids = np.random.default_rng(seed).integers(10, 128, lengths.sum())
    second = np.concatenate([np.arange(length) > length // 2 for length in lengths])
    return TokenRows(ids, (second & pairs).astype(np.int8), lengths)


def examples(count, seed, classes=3):
    """Rows whose second token gives the label away."""
    generator = np.random.default_rng(seed)
    rows = random_rows(generator.integers(3, 9, count), seed=seed)
    labels = generator.integers(classes, size=count)
    rows.ids[rows.starts] = 2
    rows.ids[rows.starts + 1] = 5 + labels
    return Examples(rows, labels)


def trainer(rows=150, seed=0, dropout=0.0, frozen_layers=0, settings=None, **options):
    return Trainer(
        lambda: Encoder(transformer(dropout=dropout), frozen_layers),
        examples(rows, seed=1),
        examples(61, seed=2),
        classes=3,
        settings=TrainingSettings(**{"epochs": 3, "batch_size": 16, "learning_rate": 1e-2} | (settings or {})),
        seed=seed,
        **options,
    )
