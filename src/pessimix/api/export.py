"""`pessimix.export`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit
from tokenizers import Tokenizer

from pessimix.config.prompt_paths import refuse_prompt_file
from pessimix.config.settings import BUDGETED, DeviceSettings
from pessimix.cues.texts import Texts
from pessimix.data.tables import Table, text_table
from pessimix.errors import PessimixError, argument, warn
from pessimix.files import require_empty, write_json
from pessimix.model.manifest import choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.adjusted import Budgeted, Subtracted, without_threshold
from pessimix.predictors.base import Answers, Predictor
from pessimix.predictors.checked import TOLERANCE, Checked, of_every_length
from pessimix.predictors.network import NetworkPredictor
from pessimix.predictors.opening import as_predictor, manifest_of
from pessimix.serving.graph import onnx_graph, quantised
from pessimix.serving.runner import FIELDS, OnnxRunner, ServedTokenizer

ROWS_CHECKED = 64
TRACED = ("a b", "a b c d")
# Of other lengths than those, so that a graph in which a shape got fixed is caught.
CHECKED = ("the", "it was not very good", "1 2 3 " * 200)


@dataclass(frozen=True, repr=False)
class OnnxModel:
    graph: bytes
    tokenizer: str  # tokenizer.json
    about: dict[str, Any]  # labels.json
    rows: int = 0  # on which it was compared with the model
    changed: int = 0  # of their answers

    def write(self, folder: str | Path) -> None:
        """Write model.onnx, tokenizer.json and labels.json, into a new or empty folder."""
        write_json((folder := require_empty(folder)) / "labels.json", self.about)
        (folder / "model.onnx").write_bytes(self.graph)
        (folder / "tokenizer.json").write_text(self.tokenizer, encoding="utf-8")

    save_pretrained = write

    def __repr__(self) -> str:
        kind = f"An ONNX model of {len(self.graph) / 1e6:.1f} MB{', in int8' * self.about['int8']}."
        return f"{kind} {self.changed:,} of {self.rows:,} answers changed." if self.rows else kind


@obeys_trust_remote_code
def export(
    model: Any,
    *,
    int8: bool = False,
    rows: Table | None = None,
    rule: str | None = None,
    text: str | Sequence[str] | None = None,
    tokenizer: Any = None,
    trust_remote_code: bool = False,
) -> OnnxModel:
    """A Pessimix or Hugging Face classifier as ONNX, under its default rule. `rows` are for checking it."""
    refuse_prompt_file(model, "export")
    manifest = manifest_of(model)
    columns = choose_columns(manifest, text)[0] if manifest or text or rows is not None else ["text"]
    given = [] if rows is None else list(text_table(rows, columns).itertuples(index=False, name=None))
    predictor = as_predictor(model, rule, DeviceSettings("cpu", "fp32"), tokenizer=tokenizer, columns=columns)
    network = _whole_network(without_threshold(predictor))
    own, tolerance = (predictor.own, predictor.tolerance) if isinstance(predictor, Checked) else (predictor, TOLERANCE)

    threshold, shift = None, np.zeros(len(predictor.labels))
    if manifest and manifest.threshold:
        label, probability = manifest.threshold.target.positive, manifest.threshold.by_rule.get(predictor.rule, 0.5)
        threshold, shift[predictor.labels.index(label)] = {"label": label, "from": probability}, logit(probability)
    tokenizer_json = _tokenizer_json(network)
    inputs = [name for name in FIELDS if name in network.tokenizer.model_input_names or name == "attention_mask"]
    example = ServedTokenizer(tokenizer_json).encode([(each,) * len(columns) for each in TRACED], inputs)
    graph = onnx_graph(replace(network, rule=predictor.rule), example, shift)
    checked = [(each, CHECKED[0])[: len(columns)] for each in CHECKED]
    checked += of_every_length(Texts.from_rows(given), ROWS_CHECKED).rows if given else []
    scores = OnnxRunner(graph.SerializeToString(), tokenizer_json).answer(checked)[0]
    _require_equal(scores, own.answer(Texts.from_rows(checked)), tolerance)

    about = {"format_version": 1, "labels": predictor.labels, "text_columns": columns, "rule": predictor.rule}
    about |= {"threshold": threshold, "int8": int8}
    exported = OnnxModel((quantised(graph) if int8 else graph).SerializeToString(), tokenizer_json, about)
    if not given:
        if int8:
            warn(f"int8 changes some answers. To count them, give some of your rows with {argument('rows')}.")
        return exported
    changed = OnnxRunner(exported.graph, tokenizer_json).answer(given)[1] != own.answer(Texts.from_rows(given)).chosen
    return replace(exported, rows=len(given), changed=int(changed.sum()))


def _whole_network(predictor: Predictor) -> NetworkPredictor:
    """A graph holds a network and nothing else, so whatever else has a say in the answers rules the export out."""
    if isinstance(predictor, Subtracted):
        raise PessimixError(
            "This model subtracts a cue from its scores under every rule. That reads the text itself, so it cannot go "
            f"into an ONNX graph. Serve it with MLflow or from Python, or fix with another {argument('remedy')}."
        )
    if predictor.rule == BUDGETED:
        raise PessimixError(
            "The rule budgeted reads the text itself, so it cannot go into an ONNX graph. With "
            f"{argument('rule')}, choose one that can: mixture, uniform, argmin."
        )
    if isinstance(predictor, Budgeted):
        return _whole_network(predictor.wrapped)
    network = predictor.fast if isinstance(predictor, Checked) else predictor
    if not isinstance(network, NetworkPredictor):
        raise PessimixError(
            "Only a Pessimix model or a Hugging Face classifier can be exported, and not one that is quantised or has "
            "steps of its own, which the graph would lack. Serve this model from Python."
        )
    return network


def _tokenizer_json(network: NetworkPredictor) -> str:
    """Set to cut and pad, so that a server needs no settings of its own."""
    own = network.tokenizer
    if not own.is_fast or own.pad_token is None:
        raise PessimixError("An exported model needs a tokenizer that has a tokenizer.json and a padding token.")
    tokenizer = Tokenizer.from_str(own.backend_tokenizer.to_str())
    tokenizer.enable_truncation(network.max_length, direction=own.truncation_side)
    tokenizer.enable_padding(pad_id=own.pad_token_id, pad_token=own.pad_token)
    saved = json.loads(tokenizer.to_str())
    # The server takes special tokens in a text for text. One that this model reads there must not be marked as such.
    for token in saved["added_tokens"]:
        token["special"] &= own.split_special_tokens
    return json.dumps(saved, ensure_ascii=False)


def _require_equal(scores: np.ndarray, own: Answers, tolerance: float) -> None:
    if not (gap := np.abs(scores - own.probabilities(scores.shape[1])).max()) <= tolerance:
        raise PessimixError(
            f"As ONNX, this model gives other scores than its own, by up to {gap:.2g}. Serve it from Python."
        )
