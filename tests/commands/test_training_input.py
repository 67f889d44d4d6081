"""`train` says when it cannot read the texts, when the model ignores a class, and what it needs of the disk."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import tiny

import pessimix
from pessimix import PessimixError
from pessimix.api.encoding import TableEncoder
from pessimix.api.training_sets import training_sets
from pessimix.config.settings import DeviceSettings, EncoderSettings
from pessimix.console import showing_messages
from pessimix.model.pretrained import load_tokenizer, revision_of
from pessimix.model.readability import check_readable

INPUTS = Path(__file__).parents[1] / "fixtures/inputs"
COLUMNS = ["--text", "text", "--label", "label"]
ENGLISH = """Please send another invoice because this month your shop charged twice while nothing ever arrived here
although several people from support promised that they would answer within three working days"""
GERMAN = """Bitte schicken Sie eine neue Rechnung weil Ihr Laden diesen Monat doppelt abgebucht hat während hier nichts
ankam obwohl mehrere Leute versprochen haben dass sie innerhalb dreier Werktage antworten würden"""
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


def test_some_unreadable_rows_draw_a_warning_and_an_emoji_does_not(encoder_folder, capsys):
    check_readable(
        load_tokenizer(encoder_folder, 8), [["the film was very very good 😍", "", "[UNK]"]], "train", refuse=True
    )
    assert capsys.readouterr().err == ""
    check_readable(tiny.tokenizer(), [["the cat"] * 8 + [THAI] * 2], "train", refuse=True)
    warning = capsys.readouterr().err
    assert all(words in warning for words in ("11% of the tokens are unknown", "2 of 10 rows"))


@pytest.mark.parametrize(("text", "is_foreign"), [(ENGLISH, False), (ENGLISH.upper(), False), (GERMAN, True)])
def test_rows_in_another_language_than_the_encoders_draw_advice(tmp_path, capsys, text, is_foreign):
    tiny.save_encoder(tmp_path, [*ENGLISH.lower().split(), *map(str, range(5000))])
    encoder = TableEncoder(EncoderSettings(str(tmp_path), max_length=128), DeviceSettings())
    encoder.encode("train", pd.DataFrame({"text_a": text.split() * 2, "label": "x"}), ["x"], tmp_path)
    said = capsys.readouterr().err
    assert ("another language" in said, "multilingual encoder" in said) == (is_foreign, is_foreign)


@pytest.mark.parametrize(
    ("labels", "are_shares"),
    [("0 0.2 0.4 0.6 0.8 1", True), ("0,25 0,5 1", True), ("0 1", False), ("0 1 2", False), ("0.1 0.2 n/a", False)],
)
def test_labels_that_are_shares_of_raters_draw_advice(capsys, labels, are_shares):
    table = pd.DataFrame({"label": labels.split() * 10}).rename_axis("text").reset_index()
    training_sets(table, None, ["text"], "label", seed=0)
    assert ("cut them at a threshold" in capsys.readouterr().err) == are_shares


def test_the_record_of_a_model_has_its_hub_encoders_revision(encoder_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository, revision = tmp_path / "models--someone--encoder", "1a" * 20
    shutil.copytree(encoder_folder, repository / "snapshots" / revision)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(revision)
    table = pd.read_csv(INPUTS / "rare-class.csv")
    model = pessimix.train(table, text="text", label="label", encoder="someone/encoder", method="erm", epochs=1)
    model.save_pretrained(tmp_path / "m")
    assert pessimix.load(tmp_path / "m").manifest.training["encoder_revision"] == revision
    assert revision in (tmp_path / "m/README.md").read_text()
    assert revision_of(encoder_folder) is None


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
