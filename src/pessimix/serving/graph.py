"""A network under one rule, as an ONNX graph."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from pessimix.errors import PessimixError
from pessimix.model.predictions import Predictions
from pessimix.model.pretrained import is_built_in
from pessimix.model.rules import log_scores
from pessimix.predictors.network import NetworkPredictor

OUTPUTS = ["scores", "label"]
LARGEST_BYTES = 2_000_000_000  # protobuf's limit for one file


class _Served(nn.Module):
    """It runs transformers' own code on padded rows, since the fast path's layout is worked out in Python."""

    def __init__(self, predictor: NetworkPredictor, inputs: list[str], shift: np.ndarray) -> None:
        super().__init__()
        self.inputs, self.rule, self.shift = inputs, predictor.rule, nn.Buffer(torch.tensor(shift, dtype=torch.float32))
        self.head = None if predictor.stock is not None else deepcopy(predictor.network.head)
        self.model = deepcopy(predictor.network.encoder.transformer if predictor.stock is None else predictor.stock)
        self.model.set_attn_implementation("eager")
        if norm := _norm_after_last_attention(self.model):  # from there on tokens don't mix, and only the first is read
            norm.register_forward_hook(lambda _module, _inputs, states: states[:, :1])

    def forward(self, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(**dict(zip(self.inputs, tensors, strict=True)))
        said = self.head(output.last_hidden_state[:, 0]) if self.head else Predictions.from_logits(output.logits)
        scores = log_scores(said, self.rule)
        return scores.exp(), (scores - self.shift).argmax(-1)


def _norm_after_last_attention(model: Any) -> nn.Module | None:
    """None unless the model is of a kind whose classifier reads position 0 alone."""
    match is_built_in(model) and model.config.model_type:
        case "distilbert":
            return model.base_model.transformer.layer[-1].sa_layer_norm
        case "bert" | "roberta" | "xlm-roberta" | "electra":
            return model.base_model.encoder.layer[-1].attention.output.LayerNorm
    return None


def onnx_graph(predictor: NetworkPredictor, example: Mapping[str, np.ndarray], shift: np.ndarray) -> onnx.ModelProto:
    """`example` has two or more tokenised rows. `shift` is taken from the log-scores before the label is chosen."""
    if sum(4 * weight.numel() for weight in predictor.network.parameters()) > LARGEST_BYTES:
        raise PessimixError(f"This model is past the limit of {LARGEST_BYTES:,} bytes for one ONNX file.")
    module = _Served(predictor, list(example), shift).cpu().float().eval().requires_grad_(False)
    shapes = {"tensors": tuple({0: "rows", 1: "tokens"} for _ in example)}
    names = {"input_names": list(example), "output_names": OUTPUTS}
    with _quietly():
        try:
            inputs = tuple(map(torch.as_tensor, example.values()))
            program = torch.onnx.export(module, inputs, dynamic_shapes=shapes, verbose=False, **names)  # type: ignore[arg-type]
        except torch.onnx.OnnxExporterError as error:
            kind = module.model.config.model_type
            raise PessimixError(f"PyTorch cannot write this {kind} model as ONNX. Serve it from Python.") from error
    assert program
    graph = program.model_proto
    for node in graph.graph.node:  # they hold stack traces, with the paths of this machine
        node.ClearField("metadata_props")
    return graph


def quantised(graph: onnx.ModelProto) -> onnx.ModelProto:
    """With 8-bit weights, of which the top bit is left unused: CPUs without VNNI overflow on the whole range."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    copy = deepcopy(graph)
    copy.graph.ClearField("value_info")  # the quantiser transposes some weights, and then finds these shapes wrong
    with tempfile.TemporaryDirectory() as scratch, _quietly():
        path = Path(scratch, "model.onnx")
        quantize_dynamic(copy, path, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)
        return onnx.load(path)


@contextmanager
def _quietly() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
