"""The Python call, the command and the pipeline give the same model and the same figures."""

import json

import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

import pessimix
from pessimix.cli import app
from pessimix.data.dataset import Dataset

pytestmark = pytest.mark.pipeline

TEXT = ["premise", "hypothesis"]


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_same_rows_and_settings_give_the_same_weights_and_figures(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = Dataset.open(project.root / "data/iid/tiny")
    tables = {name: dataset.rows(name) for name in dataset.sets}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    settings = project.read("models/tiny/choices/mixture.json")
    settings |= {"encoder": project.root / "encoder", "max_length": 32, "epochs": 1, "batch_size": 16, "lr": 0.01}

    model = pessimix.train(tables["train"], dev=tables["dev"], text=TEXT, label="label", **settings)
    model.save_pretrained("called")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    run(
        "train",
        "train.csv",
        "--dev=dev.csv",
        *(f"--text={name}" for name in TEXT),
        "--label=label",
        *flags,
        "--out=typed",
    )

    chosen = project.root / "models/tiny/chosen"
    for folder in (tmp_path / "called", tmp_path / "typed"):
        for name in ("model.safetensors", "head.safetensors"):
            torch.testing.assert_close(load_file(folder / name), load_file(chosen / name), rtol=0, atol=0)

    called = pessimix.evaluate(model, tables["test"]).to_json()
    assert json.loads(run("evaluate", "typed", "test.csv", "--json")) == called
    piped = project.read("results/tiny/evaluation.json")["models"]["mos"]["rules"]
    assert called["rules"].keys() == piped.keys() == {"mixture", "uniform", "argmin"}
    for rule, figures in called["rules"].items():
        for metric in ("accuracy", "balanced_accuracy", "macro_f1", "auc"):
            assert figures[metric] == pytest.approx(piped[rule]["test"][metric]["mean"], abs=1e-9)
