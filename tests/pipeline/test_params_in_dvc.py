"""DVC's own commands see the params: `dvc status`, `dvc params diff` and `dvc exp run`."""

import json
import shutil
import socket

import pandas as pd
import pytest
import yaml

from pessimix.pipeline.predict import predict

pytestmark = pytest.mark.pipeline


def edit_params(project, change):
    params = project.read("params.yaml")
    change(params)
    (project.root / "params.yaml").write_text(yaml.safe_dump(params))


def test_status_and_params_diff_name_an_edit_under_the_stages_that_read_it(project):
    def change(params):
        params["penalty"]["s"], params["budget"], params["compute"]["precision"] = 4, 3, "fp32"

    edit_params(project, change)
    named = {}
    for stage, (why,) in project.stale().items():
        for key in why["changed deps"]["params.yaml"]:
            named.setdefault(key, set()).add(stage.partition("@")[0])
    assert named["penalty"] == {"train_experts", "train_alpha", "train_ablation", "train_mos"}
    assert named["budget"] == {"calibrate", "recommend", "report"}
    assert named["compute.precision"] == named["penalty"] | {
        "encode", "train_erm", "predict", "mine", "choose_cues", "fix", "predict_fixed", "mine_fixed",
    }  # fmt: skip
    diff = json.loads(project.run("dvc", "params", "diff", "--deps", "--json").text)["params.yaml"]
    assert {key: (row["old"], row["new"]) for key, row in diff.items()} == {
        "penalty.s": (8, 4),
        "budget": (1, 3),
        "compute.precision": ("auto", "fp32"),
    }


def test_a_new_seed_trains_and_predicts_only_its_own_runs(project, monkeypatch):
    project.set_params(seeds=[0, 1])
    project.run("dvc", "repro", "--single-item", "stamp", "choose_model")
    assert {stage for stage in project.stale() if stage.startswith(("encode", "train", "fix", "predict", "mine"))} == {
        "train_erm@tiny-1", "train_ablation@tiny-1", "train_mos@tiny-1", "predict@tiny-1-iid", "predict@tiny-1-ood",
        "fix@tiny-1", "predict_fixed@tiny-1-iid", "predict_fixed@tiny-1-ood",
    }  # fmt: skip

    monkeypatch.chdir(project.root)
    shutil.rmtree("predictions")
    predict("tiny", "ood", seed=0, model=["erm"])
    written = [path.relative_to(project.root).as_posix() for path in project.root.glob("predictions/**/*.parquet")]
    assert written == ["predictions/ood/tiny/erm/seed-0/shifted.parquet"]


def test_an_experiment_in_a_temporary_folder_sets_every_key_and_reads_the_data_folder(project, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        closed = f"http://127.0.0.1:{server.getsockname()[1]}/rows.csv"
    card = project.read("data/tasks/tiny.yaml")
    card["train"] = {"sources": {"web": {"url": closed}, "copy": {"offline": "train.csv"}}}
    (project.root / "data/tasks/tiny.yaml").write_text(yaml.safe_dump(card))
    (tmp_path / "offline").mkdir()
    (project.root / "data/train.csv").rename(tmp_path / "offline/train.csv")
    (project.root / "data/offline").symlink_to(tmp_path / "offline")
    project.commit()

    values = pd.json_normalize(project.read("params.yaml")).to_dict("records")[0]
    settings = [f"{key}={json.dumps(value)}" for key, value in (values | {"budget": 3}).items()]
    settings += ["+methods.jtt.repeats=2", "+floors.tiny.erm.mixture.dev.accuracy=0.5", "+overrides.tiny.budget=4"]
    flags = [f"--set-param={setting}" for setting in settings]
    log = project.run("dvc", "exp", "run", "--temp", "--name=trial", *flags, "download@tiny-iid")
    assert log.stages == {"download@tiny-iid"}
    commit = project.run("git", "for-each-ref", "--format=%(objectname)", "refs/exps/*/*/trial").text.strip()
    tried = yaml.safe_load(project.run("git", "show", f"{commit}:params.yaml").text)
    assert (tried["budget"], tried["methods"]["jtt"]) == (3, {"first_epochs": 2, "repeats": 2})
