"""A model's folder runs no code and contacts nothing, unless the user says so."""

import json
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
import tiny
import torch
from transformers import AutoModel, AutoModelForSequenceClassification

import pessimix
from pessimix import PessimixError, PessimixWarning
from pessimix.config.settings import DeviceSettings
from pessimix.cues.texts import Texts
from pessimix.model.trust import trusting_remote_code
from pessimix.predictors.hugging_face import load_hugging_face

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAIRS = [("the cat", "a dog was not very good"), ("bad film", "good")]
CODE = """
import pathlib
from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

pathlib.Path({marker!r}).touch()

class OwnConfig(BertConfig):
    model_type = "own"

class OwnModel(BertModel):
    config_class = OwnConfig

class OwnTokenizer(BertTokenizer):
    pass

class Contrary(BertForSequenceClassification):
    def forward(self, **inputs):
        output = super().forward(**inputs)
        output.logits = -output.logits
        return output
"""
OWN_MODEL = {"model_type": "own", "auto_map": {"AutoConfig": "own.OwnConfig", "AutoModel": "own.OwnModel"}}
OWN_TOKENIZER = {"tokenizer_class": "OwnTokenizer", "auto_map": {"AutoTokenizer": [None, "own.OwnTokenizer"]}}


def edit(path, fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.fixture
def marker(tmp_path):
    """The file that the folder's code makes when it runs."""
    return tmp_path / "ran"


@pytest.fixture
def folder(tmp_path, marker, monkeypatch):
    """A saved model with code beside it, and a user who would answer yes if she were asked."""
    # transformers keeps trusted code on disk, in sys.modules and in its registries. None may reach another test.
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    for auto_class in (AutoModel, AutoModelForSequenceClassification):
        monkeypatch.setattr(auto_class._model_mapping, "_extra_content", {})
    monkeypatch.setattr("builtins.input", asked := Mock(return_value="y"))
    folder = shutil.copytree(FIXTURES / "model-v1", tmp_path / "model")
    (folder / "own.py").write_text(CODE.format(marker=str(marker)))
    yield folder
    asked.assert_not_called()
    for name in [name for name in sys.modules if name.startswith("transformers_modules")]:
        del sys.modules[name]


def test_a_model_that_needs_its_code_opens_only_when_trusted(folder, marker, tmp_path):
    expected = pessimix.load(folder).predict_proba(PAIRS)
    edit(folder / "config.json", OWN_MODEL)
    with pytest.raises(PessimixError, match=r"code of its own.*`trust_remote_code`"):
        pessimix.load(folder)
    assert not marker.exists()
    trusted = pessimix.load(folder, trust_remote_code=True)
    assert marker.exists()
    assert trusted.predict_proba(PAIRS) == pytest.approx(expected, abs=1e-5)
    trusted.save_pretrained(tmp_path / "copy")
    assert pessimix.load(tmp_path / "copy", trust_remote_code=True).predict(PAIRS) == trusted.predict(PAIRS)
    with pytest.raises(PessimixError, match="code of its own"):
        pessimix.load(tmp_path / "copy")


def test_a_tokenizers_code_runs_only_when_trusted(folder, marker):
    edit(folder / "tokenizer_config.json", OWN_TOKENIZER | {"trust_remote_code": True})
    with pytest.warns(PessimixWarning, match="code, which was not run"):
        pessimix.load(folder)
    assert not marker.exists()
    assert type(pessimix.load(folder, trust_remote_code=True).tokenizer).__name__ == "OwnTokenizer"


def test_a_classifier_that_calls_itself_bert_is_run_by_its_own_code_when_trusted(folder, marker):
    stock = AutoModelForSequenceClassification.from_config(tiny.config()).eval()
    stock.save_pretrained(folder)
    edit(folder / "config.json", {"auto_map": {"AutoModelForSequenceClassification": "own.Contrary"}})
    with torch.no_grad():
        logits = stock(**tiny.tokenizer()("good film", return_tensors="pt")).logits
    with pytest.warns(PessimixWarning, match="transformers' own BertForSequenceClassification"):
        untrusted = load_hugging_face(folder, DeviceSettings())
    assert not marker.exists()
    with trusting_remote_code(True):
        trusted = load_hugging_face(folder, DeviceSettings())
    for predictor, expected in ((untrusted, logits), (trusted, -logits)):
        found = predictor.answer(Texts([["good film"]])).probabilities(2)
        assert found == pytest.approx(expected.softmax(-1).numpy(), abs=1e-6)


@pytest.mark.parametrize("kernel", ["kernels-community/flash-attn2", {"": "kernels-community/vllm-flash-attn3"}])
def test_a_kernel_named_in_a_config_is_not_fetched(folder, monkeypatch, kernel):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    contact = Mock(side_effect=RuntimeError("The test allows no contact."))
    for way in (
        "socket.getaddrinfo",
        "socket.socket.connect",
        "transformers.modeling_utils.lazy_import_flash_attention",
    ):
        monkeypatch.setattr(way, contact)
    expected = pessimix.load(folder).predict(PAIRS)
    edit(folder / "config.json", {"attn_implementation": kernel})
    assert pessimix.load(folder).predict(PAIRS) == expected
    contact.assert_not_called()
    with pytest.raises(RuntimeError, match="no contact"):  # transformers alone would have fetched it
        AutoModel.from_pretrained(folder)


def test_a_pickle_with_more_than_tensors_is_refused_and_a_plain_one_opens(folder, marker):
    class MakesMarker:
        def __reduce__(self):
            return Path.touch, (marker,)

    model = pessimix.load(folder)
    weights = {key: value.clone() for key, value in model.network.encoder.transformer.state_dict().items()}
    (folder / "model.safetensors").unlink()
    torch.save(weights, folder / "pytorch_model.bin")
    assert pessimix.load(folder).predict(PAIRS) == model.predict(PAIRS)
    torch.save(weights | {"extra": MakesMarker()}, folder / "pytorch_model.bin")
    with pytest.raises(PessimixError, match=r"pickle.*safetensors"):
        pessimix.load(folder, trust_remote_code=True)
    assert not marker.exists()
