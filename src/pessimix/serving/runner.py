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
        self.tokenizer = ServedTokenizer(tokenizer_json)

    def answer(self, rows: Sequence[Row]) -> tuple[np.ndarray, np.ndarray]:
        """(rows, labels) scores, and each row's label by number. Rows of like length run together, to pad less."""
        order = np.argsort([sum(map(len, row)) for row in rows], kind="stable")
        names = [each.name for each in self.session.get_inputs()]
        batches = np.split(order, range(ROWS_PER_BATCH, len(order), ROWS_PER_BATCH))
        outputs = [self.session.run(None, self.tokenizer.encode([rows[n] for n in some], names)) for some in batches]
        scores, labels = (np.concatenate(parts)[order.argsort()] for parts in zip(*outputs, strict=True))
        return scores, labels


class ServedTokenizer:
    def __init__(self, tokenizer_json: str) -> None:
        self.tokenizer, self.clipper = (Tokenizer.from_str(tokenizer_json) for _ in range(2))
        self.tokenizer.encode_special_tokens = self.clipper.encode_special_tokens = True
        truncation = self.tokenizer.truncation
        assert truncation
        self.limit, self.side = truncation["max_length"], truncation["direction"]
        self.clipper.enable_truncation(2 * self.limit + 1, direction=self.side)

    def encode(self, rows: Sequence[Row], names: Sequence[str]) -> dict[str, np.ndarray]:
        encoded = self.tokenizer.encode_batch(
            [row[0] if len(row) == 1 else tuple(map(self._clip, row)) for row in rows]
        )
        return {name: np.array([getattr(row, FIELDS[name]) for row in encoded], np.int64) for name in names}

    def _clip(self, text: str) -> str:
        """Where `tokens.clip` does: a tokenizer keeps every combination of the pieces that it cuts from a pair."""
        spans = self.clipper.encode(text, add_special_tokens=False).offsets if len(text) > 4 * self.limit else []
        if len(spans) <= 2 * self.limit:
            return text
        return text[: spans[-1][1]] if self.side == "right" else text[spans[0][0] :]
