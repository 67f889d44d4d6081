"""Answering with an exported model. docs/how-to/ship-a-model.md has the same for a server without Pessimix."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from pessimix.cues.texts import Row

FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
ROWS_PER_BATCH = 16


class OnnxRunner:
    def __init__(self, graph: bytes, tokenizer_json: str, threads: int = 0) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.tokenizer = open_tokenizer(tokenizer_json)

    def answer(self, rows: Sequence[Row]) -> tuple[np.ndarray, np.ndarray]:
        """(rows, labels) scores, and each row's label by number. Rows of like length run together, to pad less."""
        order = np.argsort([sum(map(len, row)) for row in rows], kind="stable")
        names = [each.name for each in self.session.get_inputs()]
        batches = np.split(order, range(ROWS_PER_BATCH, len(order), ROWS_PER_BATCH))
        outputs = [self.session.run(None, encode(self.tokenizer, [rows[n] for n in some], names)) for some in batches]
        scores, labels = (np.concatenate(parts)[order.argsort()] for parts in zip(*outputs, strict=True))
        return scores, labels


def open_tokenizer(tokenizer_json: str) -> Tokenizer:
    tokenizer = Tokenizer.from_str(tokenizer_json)
    tokenizer.encode_special_tokens = True  # a "[SEP]" in a user's text is text
    return tokenizer


def encode(tokenizer: Tokenizer, rows: Sequence[Row], names: Sequence[str]) -> dict[str, np.ndarray]:
    encoded = tokenizer.encode_batch([row[0] if len(row) == 1 else row for row in rows])
    return {name: np.array([getattr(row, FIELDS[name]) for row in encoded], np.int64) for name in names}
