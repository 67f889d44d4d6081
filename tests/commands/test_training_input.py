"""`train` says when it cannot read the texts, when the model ignores a class, and what it needs of the disk."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import tiny

from pessimix import PessimixError
from pessimix.api.encoding import TableEncoder
from pessimix.config.settings import DeviceSettings, EncoderSettings
from pessimix.console import showing_messages
from pessimix.model.readability import check_readable

INPUTS = Path(__file__).parents[1] / "fixtures/inputs"
COLUMNS = ["--text", "text", "--label", "label"]
THAI = "หนังเรื่องนี้ไม่คุ้มเลย"


def test_train_refuses_texts_that_the_encoder_cannot_read(run, encoder_folder, tmp_path):
    result = run("train", INPUTS / "thai.csv", *COLUMNS, "--encoder", encoder_folder, "--out", tmp_path / "m")
    assert result.status == 2
    assert all(words in result.err for words in ("100% of the tokens", "180 of 180 rows", "multilingual"))
    assert not any(tmp_path.iterdir())


def test_a_set_that_is_only_scored_draws_a_warning(encoder_folder, tmp_path, capsys):
    encoder = TableEncoder(EncoderSettings(str(encoder_folder)), DeviceSettings())
    examples, _ = encoder.encode(
        "ood", pd.DataFrame({"text_a": [THAI], "label": "x"}), ["x"], tmp_path, trained_on=False
    )
    assert (len(examples), "multilingual" in capsys.readouterr().err) == (1, True)


def test_one_unknown_token_counts_for_all_the_text_that_it_hides():
    with pytest.raises(PessimixError, match=r"25% of the tokens .* 2 of 2 rows"):
        check_readable(tiny.tokenizer(), [[f"a {THAI}"] * 2, ["the cat"] * 2], "train", refuse=True)


def test_some_unreadable_rows_draw_a_warning_and_an_emoji_does_not(capsys):
    check_readable(tiny.tokenizer(), [["the film was very very good 😍", "", "[UNK]"]], "train", refuse=True)
    assert capsys.readouterr().err == ""
    check_readable(tiny.tokenizer(), [["the cat"] * 8 + [THAI] * 2], "train", refuse=True)
    warning = capsys.readouterr().err
    assert all(words in warning for words in ("11% of the tokens are unknown", "2 of 10 rows"))


def test_train_shows_that_a_model_never_answers_the_rare_class(run, encoder_folder, tmp_path):
    flags = ["--encoder", encoder_folder, "--epochs", 1, "--lr", 0.01, "--max-length", 64, "--out", tmp_path / "m"]
    lines = run("train", INPUTS / "rare-class.csv", *COLUMNS, *flags).err.splitlines()
    assert any(line.endswith("dev accuracy 96.7%, balanced accuracy 50.0%") for line in lines), lines
    assert any(line.startswith('Warning: The model never answers "positive"') for line in lines)
    assert "Epoch 1, with dev accuracy 96.7%, balanced 50.0%." in lines


@pytest.mark.parametrize("keep", [False, True])
def test_frozen_states_are_on_disk_and_only_if_they_fit(encoder_folder, tmp_path, monkeypatch, capsys, keep):
    encoder = TableEncoder(EncoderSettings(str(encoder_folder), frozen_layers=1), DeviceSettings())
    table = pd.DataFrame({"text_a": ["cat " * 98] * 50, "label": "x"})
    size = 50 * 100 * 16 * 4  # rows, tokens, hidden units and bytes

    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size - 1))
    with pytest.raises(PessimixError, match=r"needs 0\.3 MB of disk"):
        encoder.encode("train", table, ["x"], tmp_path, keep=keep)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size))
    with showing_messages():
        states = encoder.encode("train", table, ["x"], tmp_path, keep=keep)[0].rows.states
    assert (type(states), states.nbytes, states.all()) == (np.memmap, size, True)
    assert "takes 0.3 MB of disk" in capsys.readouterr().err
    # What has no name while it is in use cannot be left behind by a kill.
    assert [path.name for path in tmp_path.iterdir()] == ["states.npy"] * keep
