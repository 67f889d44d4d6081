"""`pessimix.export`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit
from tokenizers import Tokenizer

from pessimix.config.settings import DeviceSettings
from pessimix.cues.texts import Texts
from pessimix.data.tables import Table, text_table
from pessimix.errors import PessimixError, argument, warn
from pessimix.files import require_empty, write_json
from pessimix.model.manifest import choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.base import AGGREGATIONS, Predictor
from pessimix.predictors.network import NetworkPredictor
from pessimix.predictors.opening import as_predictor, manifest_of
from pessimix.serving.graph import onnx_graph, quantised
from pessimix.serving.runner import FIELDS, OnnxRunner, encode, open_tokenizer

TOLERANCE = 1e-3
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
    manifest = manifest_of(model)
    if (rule or (manifest.rule if manifest else None)) == "budgeted":
        raise PessimixError(
            "The rule budgeted reads the text itself, so it cannot go into an ONNX graph. With "
            f"{argument('rule')}, choose one that can: {', '.join(AGGREGATIONS)}. To keep a model from leaning on some "
            "words under any rule, change its weights with `pessimix fix`."
        )
    columns = choose_columns(manifest, text)[0] if manifest or text or rows is not None else ["text"]
    given = [] if rows is None else list(text_table(rows, columns).itertuples(index=False, name=None))
    predictor = as_predictor(model, rule, DeviceSettings("cpu", "fp32"), tokenizer=tokenizer)
    if not (network := predictor.differentiable):
        raise PessimixError("Only a Pessimix model or a Hugging Face classifier can be exported.")

    threshold, shift = None, np.zeros(len(predictor.labels))
    if manifest and manifest.threshold:
        label, probability = manifest.threshold.target.positive, manifest.threshold.by_rule[predictor.rule]
        threshold, shift[predictor.labels.index(label)] = {"label": label, "from": probability}, logit(probability)
    tokenizer_json = _tokenizer_json(network)
    inputs = [name for name in FIELDS if name in network.tokenizer.model_input_names or name == "attention_mask"]
    example = encode(open_tokenizer(tokenizer_json), [(each,) * len(columns) for each in TRACED], inputs)
    graph = onnx_graph(replace(network, rule=predictor.rule), example, shift)
    _require_equal(OnnxRunner(graph.SerializeToString(), tokenizer_json), predictor, len(columns))

    about = {"format_version": 1, "labels": predictor.labels, "text_columns": columns, "rule": predictor.rule}
    about |= {"threshold": threshold, "int8": int8}
    exported = OnnxModel((quantised(graph) if int8 else graph).SerializeToString(), tokenizer_json, about)
    if not given:
        if int8:
            warn(f"int8 changes some answers. To count them, give some of your rows with {argument('rows')}.")
        return exported
    own = predictor.score(Texts.from_rows(given)).by_rule[predictor.rule].argmax(-1)
    changed = OnnxRunner(exported.graph, tokenizer_json).answer(given)[1] != own
    return replace(exported, rows=len(given), changed=int(changed.sum()))


def _tokenizer_json(network: NetworkPredictor) -> str:
    """Set to cut and pad, so that a server needs no settings of its own."""
    own = network.tokenizer
    if not own.is_fast or own.pad_token is None:
        raise PessimixError("An exported model needs a tokenizer that has a tokenizer.json and a padding token.")
    tokenizer = Tokenizer.from_str(own.backend_tokenizer.to_str())
    tokenizer.enable_truncation(network.max_length, direction=own.truncation_side)
    tokenizer.enable_padding(pad_id=own.pad_token_id, pad_token=own.pad_token)
    return str(tokenizer.to_str())


def _require_equal(runner: OnnxRunner, predictor: Predictor, segments: int) -> None:
    rows = [(text, CHECKED[0])[:segments] for text in CHECKED]
    expected = predictor.shown_probabilities(predictor.score(Texts.from_rows(rows)))
    if not (gap := np.abs(runner.answer(rows)[0] - expected).max()) <= TOLERANCE:
        raise PessimixError(
            f"As ONNX, this kind of model gives other scores, by up to {gap:.2g}. Serve it from Python."
        )
