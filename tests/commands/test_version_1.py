"""What the first release offered still works. The fixtures were written by that release."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer

import pessimix
from pessimix.cli import app
from pessimix.data import demo

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODEL = FIXTURES / "trained-v1"  # `pessimix train` on the rows of the `train` fixture below, with no dev file
EXPECTED = json.loads((FIXTURES / "trained-v1-answers.json").read_text())
FLAGS = json.loads((FIXTURES / "flags-v1.json").read_text())


@pytest.mark.parametrize("rule", ["mixture", "uniform", "argmin", "budgeted"])
def test_its_models_answer_as_they_did(run, tmp_path, rule):
    pd.DataFrame(EXPECTED["rows"], columns=["premise", "hypothesis"]).to_csv(tmp_path / "rows.csv")
    printed = map(json.loads, run("predict", MODEL, tmp_path / "rows.csv", "--rule", rule).out.splitlines())
    expected = [answer | {"scores": pytest.approx(answer["scores"], abs=1e-4)} for answer in EXPECTED["rules"][rule]]
    assert list(printed) == expected
    assert pessimix.load(MODEL).predict(EXPECTED["rows"], rule) == expected


def test_a_loaded_model_keeps_its_methods(tmp_path):
    from pessimix.model.classifier import Classifier

    model = Classifier.from_pretrained(MODEL, "cpu")
    predictions, truncated = model.run([["a cup"], ["a cup"]])
    assert (predictions.expert_log_probs.shape, truncated) == ((1, 3, 3), [False])
    assert model.discount.on([["a cup"], ["a cup"]]).shape == (1, 3)
    model.save_pretrained(tmp_path)
    assert pessimix.load(tmp_path).predict(EXPECTED["rows"], "budgeted") == model.predict(EXPECTED["rows"], "budgeted")


def test_calibrate_finds_the_dev_rows_that_its_train_held_out(run, tmp_path):
    pd.DataFrame(demo.generate(600, 0, True)).to_csv(tmp_path / "train.csv", index=False)
    model = shutil.copytree(MODEL, tmp_path / "model")
    (model / "discount.json").unlink()
    assert run("calibrate", model, tmp_path / "train.csv", "--budget", 20, "--out", tmp_path / "new").status == 0
    before, after = (pessimix.load(folder).discount.calibration for folder in (MODEL, tmp_path / "new"))
    assert (after.dev_rows, after.strength, after.cost) == (before.dev_rows, before.strength, before.cost)


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_is_still_listed_and_keeps_its_default(run, monkeypatch, command):
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 200)
    assert set(re.findall(r"--[a-z-]+", run(command, "--help").out)) >= set(FLAGS[command])
    parameters = typer.main.get_command(app).commands[command].params
    defaults = {flag: parameter.default for parameter in parameters for flag in parameter.opts}
    assert all(defaults[flag] == default for flag, default in FLAGS[command].items() if default is not None)
