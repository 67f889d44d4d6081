"""A stage that reruns does again only the work whose own inputs changed."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import tiny

from pessimix import installation
from pessimix.data import sources
from pessimix.model.network import Network
from pessimix.pipeline import steps

pytestmark = pytest.mark.pipeline

ERM = "models/tiny/runs/erm/seed-0"
UP_TO_THE_REPORT = ("download", "validate", "sweep", "train", "fix", "recommend", "evaluate", "audit")


def test_with_the_same_inputs_no_model_runs_and_every_output_is_the_same(project, built, monkeypatch):
    shutil.rmtree(project.root / ".resume")  # as after `dvc pull`
    project.set_params(compute={"device": "cpu"}, overrides={"demo": {"training": {"epochs": 9}}})
    monkeypatch.setattr(steps, "carry_out", lambda step: pytest.fail(step.name))
    monkeypatch.setattr(sources, "download", lambda *_: pytest.fail("It downloaded again."))
    project.rerun(*UP_TO_THE_REPORT, "report")
    for folder in ("data", "models", "predictions", "results", "reports"):
        assert project.files(folder) == built.files(folder)


def test_an_added_k_trains_that_k_and_more_only_if_the_winner_changes(project):
    def dev_loss(experts):
        dev = project.read(f"models/tiny/sweep/experts/{experts}/run.json")["dev"]
        return dev["main_loss"] + dev["aux_loss"]

    first_winner = project.read("models/tiny/choices/mixture.json")["experts"]
    loser = 5 - first_winner
    assert dev_loss(first_winner) < dev_loss(loser)
    project.set_params(sweep={"experts": [2, 3, 4]})
    log = project.rerun("sweep", "train")
    four_wins = dev_loss(4) < dev_loss(first_winner)
    assert log.trained == ["mos K=4 α=0", "mos K=4 α=1"][: 1 + four_wins]

    # Whichever of the two cases that was, taking a K away gives the other.
    project.set_params(sweep={"experts": [4] if four_wins else [loser]})
    assert project.rerun("sweep", "train").trained == ([] if four_wins else [f"mos K={loser} α=1"])


def test_a_new_seed_trains_and_predicts_only_its_own_runs(project):
    project.set_params(seeds=[0, 1])
    log = project.rerun(*UP_TO_THE_REPORT)
    assert "erm seed=1" in log.trained
    assert all(name.endswith("seed=1") for name in log.trained)
    assert log.steps("predicting") == sorted(log.trained * 2)
    assert log.steps("auditing") == []
    accuracy = project.read("results/tiny/evaluation.json")["models"]["erm"]["rules"]["mixture"]["test"]["accuracy"]
    assert len(accuracy["seeds"]) == 2


def edit_a_row(project):
    table = pd.read_csv(project.root / "data/train.csv")
    table.loc[0, "premise"] = "The cook knew that the cup in the barn was very old."
    table.to_csv(project.root / "data/train.csv", index=False)


def edit_the_encoder(project):
    tiny.transformer(vocab_size=project.read("encoder/config.json")["vocab_size"]).save_pretrained(
        project.root / "encoder"
    )


def override_a_setting(project):
    project.set_params(overrides={"tiny": {"training": {"batch_size": 32}}})


@pytest.mark.parametrize("edit", [edit_a_row, edit_the_encoder, override_a_setting])
def test_an_edit_that_dvc_yaml_cannot_name_trains_again(project, built, edit):
    edit(project)
    assert "erm" in project.rerun("download", "validate", "train").trained
    assert project.files(ERM)[f"{ERM}/model.safetensors"] != built.files(ERM)[f"{ERM}/model.safetensors"]


def test_a_run_that_is_cut_short_is_trained_again(project, built):
    shutil.rmtree(project.root / ".resume")
    (project.root / ERM / "head.safetensors").unlink()
    assert project.rerun("download", "train").trained == ["erm"]
    assert project.files(ERM) == built.files(ERM)


def test_the_librarys_code_is_in_every_key_but_for_that_of_its_pages(tmp_path, monkeypatch):
    def key_after_editing(name):
        Path(tmp_path, name).parent.mkdir(exist_ok=True)
        Path(tmp_path, name).write_text(f"# {name}")
        return installation.code_fingerprint.__wrapped__()

    monkeypatch.setattr(installation, "PACKAGE", tmp_path)
    first, second, third = map(key_after_editing, ("model/heads.py", "report/pages.py", "training/loop.py"))
    assert first == second != third


def test_other_thresholds_judge_the_audit_again_and_ask_the_model_nothing(project, monkeypatch):
    project.set_params(scoring={"min_support": 6}, budget=30, tolerance=5)
    asked, predict = [], Network.predict
    monkeypatch.setattr(
        Network, "predict", lambda self, rows, *rest: asked.append(len(rows)) or predict(self, rows, *rest)
    )
    log = project.rerun(*UP_TO_THE_REPORT)
    assert (log.trained, log.steps("predicting"), log.steps("auditing")) == ([], [], ["mos"])
    assert sum(asked) < 19  # the rows of test. A model is only tried on a few as it opens
