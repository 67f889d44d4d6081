"""Each verb that opens a model runs its code only if it is told to, as a command and as a function."""

import json

import pandas as pd
import pytest
import tiny

import pessimix
from pessimix import PessimixError

QUICK = {"epochs": 1, "max_length": 16, "method": "erm"}
COLUMNS = {"text": "review", "label": "stars"}


@pytest.fixture(scope="module")
def folders(tmp_path_factory, reviews):
    """An encoder whose code stops with a message of its own, and a model with the same code."""
    root = tmp_path_factory.mktemp("trust")
    encoder, model = tiny.save_encoder(root / "encoder"), root / "model"
    pessimix.train(pd.read_csv(reviews), encoder=encoder, **COLUMNS, **QUICK).save_pretrained(model)
    for folder in (encoder, model):
        (folder / "stops.py").write_text('raise RuntimeError("the code ran")\n')
        config = json.loads((folder / "config.json").read_text())
        own = {"model_type": "stops", "auto_map": {"AutoConfig": "stops.Config"}}
        (folder / "config.json").write_text(json.dumps(config | own))
    return encoder, model


@pytest.fixture(autouse=True)
def code_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.syspath_prepend(tmp_path / "modules")


@pytest.mark.parametrize("verb", ["train", "predict", "evaluate", "audit", "fix", "compare"])
def test_the_flag(run, folders, reviews, tmp_path, verb):
    (encoder, model), out = folders, ["--out", tmp_path / "out"]
    (tmp_path / "cues.yaml").write_text("pet: [dog]")
    arguments = {
        "train": [reviews, "--text", "review", "--label", "stars", "--encoder", encoder, *out],
        "audit": [model, "--iid", reviews, *out],
        "fix": [model, reviews, "--cues", tmp_path / "cues.yaml", *out],
        "compare": [model, model, reviews, *out],
    }.get(verb, [model, reviews])
    refused = run(verb, *arguments)
    assert (refused.status, refused.out) == (2, "")
    assert "--trust-remote-code" in refused.err and "the code ran" not in refused.err
    assert "the code ran" in " ".join(run(verb, *arguments, "--trust-remote-code").err.split())


@pytest.mark.parametrize("verb", ["train", "evaluate", "audit"])
def test_the_keyword(folders, reviews, verb):
    (encoder, model), table = folders, pd.read_csv(reviews)
    positional, keywords = {
        "train": ([table], {"encoder": encoder, **COLUMNS}),
        "audit": ([model], {"iid": table}),
    }.get(verb, ([model, table], {}))
    with pytest.raises(PessimixError, match="the code ran"):
        getattr(pessimix, verb)(*positional, **keywords, trust_remote_code=True)
    with pytest.raises(PessimixError, match="`trust_remote_code`"):
        getattr(pessimix, verb)(*positional, **keywords)
