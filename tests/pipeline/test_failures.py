"""A full disk and a wrong setting each stop with the cause."""

import re
from pathlib import Path

import pytest
import torch
import yaml
from safetensors import SafetensorError

from pessimix.config.params import Params
from pessimix.console import exit_on_mistake
from pessimix.errors import PessimixError
from pessimix.files import write_json
from pessimix.folders import new_folder
from pessimix.training.checkpoints import Checkpoints

FULL = Path("/dev/full")


@pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")
@pytest.mark.parametrize("size", [1, 100_000])
def test_a_full_disk_is_named_and_the_last_checkpoint_stays(tmp_path, capsys, size):
    checkpoints = Checkpoints(tmp_path, "a")
    checkpoints.save("erm", {"step": 1})
    (checkpoints.folder / "erm.partial").symlink_to(FULL)
    with pytest.raises(SystemExit, match="2"), exit_on_mistake():
        checkpoints.save("erm", {"weights": torch.zeros(size)})
    assert capsys.readouterr().err.startswith("Error: The disk is full (No space left on device).")
    assert checkpoints.load("erm") == {"step": 1}
    assert [path.name for path in checkpoints.folder.iterdir()] == ["erm.pt"]


def test_a_full_disk_leaves_the_earlier_model(tmp_path, capsys):
    write_json(tmp_path / "model/old.json", 1)
    with pytest.raises(SystemExit), exit_on_mistake(), new_folder(tmp_path / "model") as folder:
        write_json(folder / "new.json", 2)
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")
    assert "The disk is full" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "old.json"]


def test_a_bug_keeps_its_traceback_and_has_a_status_of_its_own(capsys):
    with pytest.raises(SystemExit, match="3"), exit_on_mistake():
        raise KeyError("a")
    assert "KeyError: 'a'" in capsys.readouterr().err


def test_a_new_folder_clears_what_a_killed_attempt_left(tmp_path):
    write_json(tmp_path / ".partial-model/new/half.json", 1)
    with new_folder(tmp_path / "model") as folder:
        write_json(folder / "whole.json", 2)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "whole.json"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("floors: {demo.erm.mixture.dev.accuracy: 80}", "less than or equal to 1"),
        ("ceilings: {demo.recommended.test.false_positive_rate.a: 15}", "such as 0.15"),
        ("export: {threshold: {min_recall: 0.9}}", "with `positive`"),
        ("export: {threshold: {positive: a}}", "exactly one of"),
        ("fix: {remedy: off}", r"fix\.remedy"),
        ("fix: {remedy: delete}", "or none to fix nothing"),
        ("compute: {devices: 0}", r"compute\.devices"),
        ("compute: {slurm: {options: {time: 12:00:00}}}", r"with compute\.slurm\.minutes"),
        ("compute: {slurm: {options: {array: 3}}}", "sets array itself"),
    ],
)
def test_a_wrong_setting_is_refused(tmp_path, line, message):
    least = {"tasks": ["demo"], "seeds": [0], "methods": {}, "sweep": {"experts": [2], "alphas": [0]}}
    (tmp_path / "params.yaml").write_text(yaml.safe_dump(least) + line)
    with pytest.raises(PessimixError, match=message):
        Params.load(tmp_path / "params.yaml")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"training": {"batch_size": 9}}, "cannot train mos .* always 0 on a batch of 9"),
        ({"training": {"balance_classes": True}, "methods": {"eiil": {}}}, "cannot weight the classes"),
    ],
)
@pytest.mark.pipeline
def test_what_a_method_would_refuse_is_refused_before_any_training(project, settings, message):
    project.set_params(**settings)
    log = project.rerun("sweep", status=2)
    assert re.search(message, log.text)
    assert log.trained == []
