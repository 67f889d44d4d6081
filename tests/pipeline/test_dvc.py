"""DVC's own commands tell the truth of a project: its graph, `status`, `params diff`, `exp run`, and `make ci`."""

import json
import socket
import sys
from dataclasses import replace

import networkx
import pandas as pd
import pytest
import yaml
from dvc.repo import Repo

pytestmark = pytest.mark.pipeline

MIXTURE = "models/tiny/choices/mixture.json"


def trainings(project):
    return sorted(["erm", "mos K=2 α=0", "mos K=3 α=0", f"mos K={project.read(MIXTURE)['experts']} α=1"])


def test_the_first_run_does_each_training_once_and_says_what_it_needs(built):
    log = built.first_log
    assert log.trained == trainings(built)
    assert log.text.index("tiny: 2 training(s) needed. Disk: about") < log.text.index(": training\n")
    assert "Device: cpu" in log.text
    assert not list(built.root.glob(".resume/*/checkpoints"))


def test_neither_the_cache_nor_the_work_folder_holds_a_second_copy_of_a_model(built):
    weights = built.root / "models/tiny/runs/erm/seed-0/model.safetensors"
    for folder in (".dvc/cache", ".resume"):
        assert any(weights.samefile(path) for path in (built.root / folder).rglob("*"))


def test_a_second_run_only_clears_unused_work_and_mlflow_shows_each_run_once(built):
    (leftover := built.root / ".resume/0123/checkpoints").mkdir(parents=True)
    assert built.run("dvc", "repro").stages == set()
    assert not leftover.parent.exists()
    assert built.run("git", "status", "--porcelain").text == ""
    runs = built.mlflow_runs()
    assert len({run.info.run_name[:10] for run in runs}) == len(runs) == len([*trainings(built), "report"])
    erm = next(run for run in runs if run.info.run_name.endswith("s0 erm"))
    assert (erm.info.status, erm.data.tags["rebuilt"]) == ("FINISHED", "false")
    assert erm.data.metrics["curve/loss"] == built.read("models/tiny/runs/erm/seed-0/run.json")["history"][-1]["loss"]
    reported = built.read("reports/metrics.json")["tiny"]["erm"]["mixture"]["shifted"]["accuracy"]
    assert erm.data.metrics["mixture.shifted.accuracy"] == pytest.approx(reported, abs=1e-4)


def test_no_path_leads_from_an_ood_set_to_a_model(built):
    with Repo(str(built.root)) as repo:
        graph = repo.index.graph
        download = next(stage for stage in graph if stage.name == "download_ood@tiny")
        reached = {stage.name.removesuffix("@tiny") for stage in networkx.ancestors(graph, download)}
        writers = {stage.name for stage in graph for out in stage.outs if out.def_path.startswith("models/")}
    assert reached == {"validate_ood", "evaluate", "audit", "report", "publish"}
    assert writers == {"sweep@tiny", "train@tiny", "fix@tiny", "recommend@tiny"}


def test_status_and_params_diff_name_an_edit_under_the_stages_that_read_it(project):
    compute = {"precision": "fp32", "device": "cpu", "slurm": {"minutes": 30}}
    project.set_params(penalty={"s": 4}, budget=3, report={"patterns": 3}, compute=compute)
    with (project.root / "stages/audit.py").open("a") as program:
        program.write("print('Done.')\n")
    named = {}
    for stage, (why,) in project.stale().items():
        for key in [*why["changed deps"].pop("params.yaml"), *why["changed deps"]]:
            named.setdefault(key, set()).add(stage)
    assert named == {
        "penalty": {"sweep", "train"},
        "budget": {"recommend"},
        "report": {"report"},
        "compute.precision": {"sweep", "train", "fix", "recommend", "evaluate", "audit"},
        "stages/audit.py": {"audit"},
    }
    diff = json.loads(project.run("dvc", "params", "diff", "--deps", "--json").text)["params.yaml"]
    assert {key: (row["old"], row["new"]) for key, row in diff.items()} == {
        "penalty.s": (8, 4),
        "budget": (1, 3),
        "report.patterns": (10, 3),
        "compute.precision": ("auto", "fp32"),
    }


def test_another_version_of_the_library_makes_every_stage_out_of_date(project):
    (project.root / "requirements.txt").write_text("pessimix==99\n")
    assert project.stale().keys() == project.read("dvc.yaml")["stages"].keys() - {"download", "download_ood", "publish"}


def test_an_experiment_in_a_temporary_folder_sets_every_key_and_reads_the_data_folder(project, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        closed = f"http://127.0.0.1:{server.getsockname()[1]}/rows.csv"
    project.set_card(train={"sources": {"web": {"url": closed}, "copy": {"offline": "train.csv"}}})
    (tmp_path / "offline").mkdir()
    (project.root / "data/train.csv").rename(tmp_path / "offline/train.csv")
    (project.root / "data/offline").symlink_to(tmp_path / "offline")
    project.commit()

    values = pd.json_normalize(project.read("params.yaml")).to_dict("records")[0]
    settings = [f"{key}={json.dumps(value)}" for key, value in (values | {"budget": 3}).items()]
    settings += ["+methods.jtt.repeats=2", "+floors.tiny.erm.mixture.dev.accuracy=0.5", "+overrides.tiny.budget=4"]
    flags = [f"--set-param={setting}" for setting in settings]
    project.run("dvc", "exp", "run", "--temp", "--name=trial", *flags, "download@tiny")
    commit = project.run("git", "for-each-ref", "--format=%(objectname)", "refs/exps/*/*/trial").text.strip()
    tried = yaml.safe_load(project.run("git", "show", f"{commit}:params.yaml").text)
    assert (tried["budget"], tried["methods"]["jtt"]) == (3, {"repeats": 2})


def test_ci_in_a_fresh_clone_pulls_what_is_finished_trains_what_a_commit_changed_and_says_so(project, tmp_path):
    project.run("dvc", "remote", "add", "folder", tmp_path / "remote")
    project.run("dvc", "push", "--remote", "folder", "--run-cache")
    before = project.read(MIXTURE)
    project.set_params(sweep={"alphas": [0.5]}, floors={"tiny.erm.mixture.shifted.accuracy": 0.1})
    project.forget("validate_ood")  # so that it must come from the remote's run cache
    project.commit()
    project.run("git", "clone", ".", tmp_path / "clone")
    clone, summary = replace(project, root=tmp_path / "clone"), tmp_path / "summary.md"
    (clone.root / ".dvc/config.local").write_text("[core]\nremote = mine\n['remote \"mine\"']\nurl = ../mine\n")
    (clone.root / ".venv").symlink_to(sys.prefix)
    variables = "BASE=HEAD~1", f"REMOTE={tmp_path / 'remote'}"
    log = clone.run("make", "--old-file=.venv/installed", "ci", *variables, GITHUB_STEP_SUMMARY=str(summary))

    assert log.stages == {"sweep", "train", "fix", "recommend", "evaluate", "audit", "report"}
    assert log.trained == [f"mos K={before['experts']} α=0.5"]
    assert log.steps("predicting") == log.trained * 2
    assert "remote = mine" in (clone.root / ".dvc/config.local").read_text()
    rebuilt = {run.info.run_name.removeprefix("chosen: "): run.data.tags.get("rebuilt") for run in clone.mlflow_runs()}
    assert (rebuilt["s0 erm"], rebuilt[f"s0 K{before['experts']} α0.5 mos"]) == ("true", "false")
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in summary.read_text().splitlines()]
    table = {row[0]: row[1:] for row in rows if row}
    assert table["sweep.alphas"] == ["[0, 1]", "[0.5]"]
    assert list(map(float, table["tiny.sweep.alpha"][:2])) == [before["alpha"], 0.5]
    assert table["tiny.erm.mixture.shifted.accuracy"][-1] == "met"
    assert "tiny.erm.mixture.dev.accuracy" not in table
