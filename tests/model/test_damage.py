"""A saved model that was damaged or wrongly edited gives one message, and never a wrong answer."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

import pessimix
from pessimix import PessimixError
from pessimix.model.manifest import Manifest

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAIRS = [("the cat", "a dog was not very good"), ("bad film", "good")]
WEIGHT_FILES = ["model.safetensors", "head.safetensors"]
HEAD = {"kind": "mixture", "hidden_size": 16, "classes": 3, "experts": 4}


@pytest.fixture
def old(tmp_path):
    """As version 0.1 saved it, with no checksums."""
    return shutil.copytree(FIXTURES / "model-v1", tmp_path / "old")


@pytest.fixture
def new(old, tmp_path):
    pessimix.load(old).save_pretrained(tmp_path / "new")
    return tmp_path / "new"


def edit(path, fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def overwrite_end(path, byte):
    content = path.read_bytes()
    count = len(content) // 20
    path.write_bytes(content[:-count] + byte * count)


@pytest.mark.parametrize("name", WEIGHT_FILES)
@pytest.mark.parametrize("byte", [b"\0", b"\xff"])
def test_overwritten_weights_fail_their_checksum(new, name, byte):
    overwrite_end(new / name, byte)
    with pytest.raises(PessimixError, match=f"{name} is not the file that was saved"):
        pessimix.load(new)


@pytest.mark.parametrize(("lost", "message"), [("checksums.json", "is damaged"), ("model.safetensors", "checksum")])
def test_a_cut_file_is_named(new, lost, message):
    (new / lost).write_bytes((new / lost).read_bytes()[:50])
    with pytest.raises(PessimixError, match=f"{lost}.*{message}"):
        pessimix.load(new)


def test_the_manifest_may_be_edited_and_keeps_the_fields_of_version_1(old, new):
    fields = json.loads((new / "pessimix.json").read_text())
    assert fields == json.loads((old / "pessimix.json").read_text())
    (new / "pessimix.json").write_text(json.dumps(fields | {"labels": ["ja", "tja", "nej"]}), "utf-8-sig")
    assert pessimix.load(new).labels == ["ja", "tja", "nej"]


@pytest.mark.parametrize("name", WEIGHT_FILES)
def test_weights_that_are_not_finite_are_refused_without_a_checksum(old, name):
    overwrite_end(old / name, b"\xff")
    with pytest.raises(PessimixError, match="NaN or infinite"):
        pessimix.load(old)


def test_finite_weights_that_overflow_give_no_answer(old):
    model = pessimix.load(old)
    model.network.head.output_weight.data.fill_(3e38)
    model.network.head.expert_blocks.norm_bias.data.fill_(10)
    for answer in (model.predict, model.predict_proba):
        with pytest.raises(PessimixError, match="NaN for 2 of 2 rows"):
            answer(PAIRS)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"labels": ["yes", "no"]}, "2 labels, but its head has 3"),
        ({"labels": "abc"}, "labels should be"),
        ({"labels": [0, 1, 2]}, "labels should be"),
        ({"labels": ["a", "a", "b"]}, "labels should be"),
        ({"text_columns": "ab"}, "text_columns should be"),
        ({"text_columns": []}, "text_columns should be"),
        ({"max_length": "32"}, "max_length should be"),
        ({"max_length": True}, "max_length should be"),
        ({"max_length": 0}, "max_length should be"),
        ({"head": HEAD | {"kind": "forest"}}, "head should be"),
        ({"head": HEAD | {"experts": 1.5}}, "head should be"),
        ({"head": {"kind": "mlp", "sizes": []}}, "head should be"),
        ({"head": None}, "head should be"),
        ({"label_column": None}, "label_column should be"),
        ({"rule": "best"}, 'no rule "best"'),
        ({"rule": ["mixture"]}, "rule should be"),
        ({"training": {"params": 1}}, "training is not"),
        ({"training": []}, "training is not"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_wrong_field_in_the_manifest_is_named(old, fields, message):
    edit(old / "pessimix.json", fields)
    with pytest.raises(PessimixError, match=f"pessimix.json.*{message}"):
        Manifest.read(old)


def test_reading_a_manifest_imports_no_torch(old):
    program = (
        "import pathlib, sys; from pessimix.model.manifest import Manifest;"
        "Manifest.read(pathlib.Path(sys.argv[1])); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, old], check=True)


def test_a_head_of_absurd_size_is_refused_without_being_built(old):
    edit(old / "pessimix.json", {"head": HEAD | {"experts": 10**10}})
    with pytest.raises(PessimixError, match="size mismatch"):
        pessimix.load(old)


def test_a_head_from_another_encoder_is_refused_on_opening(old):
    weights = {key: value.clone() for key, value in load_file(old / "head.safetensors").items()}
    save_file(
        {"layers.0.weight": weights["output_weight"][0, :, :8].clone(), "layers.0.bias": weights["output_bias"][0]},
        old / "head.safetensors",
    )
    edit(old / "pessimix.json", {"head": {"kind": "mlp", "sizes": [8, 3]}})
    with pytest.raises(PessimixError, match=r"Cannot open.*shapes"):
        pessimix.load(old)


@pytest.mark.parametrize("name", ["tokenizer.json", "config.json", "pessimix.json"])
@pytest.mark.parametrize("content", ["{}", "[]", "[" * 100_000], ids=["empty", "list", "nested"])
def test_json_that_holds_something_else_is_refused(old, name, content):
    (old / name).write_text(content)
    with pytest.raises(PessimixError, match=r"(?i)copy the model again"):
        pessimix.load(old)


DISCOUNT = {
    "format_version": 1,
    "calibration": {"strength": 1.0, "budget": 1.0, "cost": 0.5, "dev_rows": 10},
    "words": [["cat"], []],
    "features": [],
    "weights": [[1, 0, 0]],
    "bias": [0, 0, 0],
}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"weights": [[1, 0]], "bias": [0, 0]}, "for 2 labels"),
        ({"words": [["cat"]]}, "1 text column"),
        ({"weights": [[float("nan"), 0, 0]]}, "NaN"),
        ({"calibration": DISCOUNT["calibration"] | {"strength": "1"}}, "damaged"),
        ({"words": [[], []], "features": [{"name": "a", "description": "b", "measure": "weight"}]}, "damaged"),
    ],
)
def test_a_discount_that_does_not_fit_its_model_is_refused(old, fields, message):
    (old / "discount.json").write_text(json.dumps(DISCOUNT))
    assert len(pessimix.load(old).predict(PAIRS, rule="budgeted")) == 2
    edit(old / "discount.json", fields)
    with pytest.raises(PessimixError, match=f"discount.json.*{message}"):
        pessimix.load(old)
