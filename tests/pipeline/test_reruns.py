"""An edit reruns what it touches, and nothing else."""

import re
from dataclasses import replace

import networkx
import pandas as pd
import pytest
from dvc.repo import Repo

pytestmark = pytest.mark.pipeline

EVERY_TRAINING = ("dvc", "repro", "train_mos", "train_erm")
EXPERTS = "models/tiny/choices/experts.json"


def trainings(project):
    return sorted(["erm", "mos K=2 α=0", "mos K=3 α=0", f"mos K={project.read(EXPERTS)} α=1"])


def assert_each_run_is_shown_once(project, rebuilt):
    runs = project.mlflow_runs()
    assert sorted(run.info.run_name.removesuffix(" seed=0") for run in runs) == [*trainings(project), "report"]
    assert {run.info.status for run in runs} == {"FINISHED"}
    erm = next(run for run in runs if run.info.run_name == "erm seed=0")
    assert erm.data.tags["rebuilt"] == rebuilt
    assert erm.data.metrics["curve/loss"] == project.read("models/tiny/runs/erm/seed-0/run.json")["history"][-1]["loss"]
    reported = project.read("reports/metrics.json")["tiny"]["erm"]["mixture"]["shifted"]["accuracy"]
    assert erm.data.metrics["mixture.shifted.accuracy"] == pytest.approx(reported, abs=1e-4)


def test_the_first_run_says_how_many_trainings_it_needs_and_does_each_once(built):
    assert built.first_log.trained == trainings(built)
    assert built.first_log.text.index("tiny: 4 training(s) needed. Disk: about") < built.first_log.text.index(
        ": training"
    )
    assert not [path for path in (built.root / ".resume").rglob("*") if path.is_file()]


def test_each_stage_that_runs_a_model_says_on_which_device(built):
    logs = dict(re.findall(r"(?s)Running stage '(.+?)':(.*?)(?=Running stage|$)", built.first_log.text))
    stages = ("train_erm@tiny-0", "predict@tiny-0-iid", "predict@tiny-0-ood", "mine@tiny")
    assert [stage for stage in stages if "Device: " not in logs[stage]] == []


def test_the_cache_holds_no_second_copy_of_a_model(built):
    weights = built.root / "models/tiny/runs/erm/seed-0/model.safetensors"
    assert any(weights.samefile(path) for path in (built.root / ".dvc/cache").rglob("*"))


def test_a_second_run_does_nothing_but_clear_what_a_kill_left(built):
    leftover = built.root / "models/tiny/runs/erm/.partial-seed-7"
    (leftover / "new").mkdir(parents=True)
    log = built.run("dvc", "repro")
    assert log.stages == set()
    assert "tiny: no training needed" in log.text
    assert not leftover.exists()
    assert_each_run_is_shown_once(built, rebuilt="false")


def test_no_path_leads_from_an_ood_stage_to_a_model_or_a_pattern(built):
    with Repo(str(built.root)) as repo:
        graph = networkx.relabel_nodes(repo.index.graph, lambda stage: stage.name)

    def ood_upstream(stage):
        return {name for name in networkx.descendants(graph, stage) if name.endswith("ood")}

    blind = [
        stage
        for stage in graph
        if stage.startswith(("train", "choose", "fix", "mine", "calibrate", "recommend", "export"))
    ]
    assert len(blind) == 17
    assert not any(map(ood_upstream, blind))
    assert len(ood_upstream("evaluate@tiny")) == 6
    assert {stage for stage in blind if "validate@tiny-diagnosis" in networkx.descendants(graph, stage)} == {
        "choose_cues@tiny", "fix@tiny-0", "mine_fixed@tiny", "recommend@tiny", "export@tiny",
    }  # fmt: skip


def test_a_changed_threshold_or_budget_trains_nothing(project):
    project.set_params(overrides={"tiny": {"scoring": {"min_support": 6}}})
    assert project.run("dvc", "repro", "score", "export").stages == {"choose_cues@tiny", "score@tiny"}
    project.set_params(budget=30, export={"rule": "budgeted"})
    assert project.run("dvc", "repro", "export").stages == {"calibrate@tiny", "recommend@tiny", "export@tiny"}
    assert project.read("models/tiny/chosen/discount.json")["calibration"]["budget"] == 30
    assert project.read("models/tiny/chosen/pessimix.json")["rule"] == "budgeted"


def test_a_changed_ood_file_changes_neither_the_rule_nor_any_model(project):
    def models():
        return {path: path.read_bytes() for path in (project.root / "models").rglob("*") if path.is_file()}

    before, evaluation = models(), project.read("results/tiny/evaluation.json")
    assert project.read("models/tiny/chosen/discount.json")["weights"]
    shifted = pd.read_csv(project.root / "data/shifted.csv")
    shifted.assign(label="neutral")[:50].to_csv(project.root / "data/shifted.csv", index=False)
    stages = project.run("dvc", "repro", "evaluate", "export").stages
    assert stages == {
        *(f"{stage}@tiny-ood" for stage in ("download", "validate", "encode")),
        "predict@tiny-0-ood",
        "predict_fixed@tiny-0-ood",
        "evaluate@tiny",
    }
    # DVC's graph could be wrong, so set the rule again with the new file in place.
    project.run("dvc", "repro", "--force", "--single-item", "calibrate", "recommend", "export")
    assert models() == before
    changed = project.read("results/tiny/evaluation.json")
    assert changed["recommendation"] == evaluation["recommendation"]
    assert changed["models"]["mos"]["rules"]["budgeted"] != evaluation["models"]["mos"]["rules"]["budgeted"]


def test_an_added_k_trains_that_k_and_more_only_if_the_winner_changes(project):
    def dev_loss(experts):
        dev = project.read(f"models/tiny/sweep/experts/{experts}/run.json")["dev"]
        return dev["main_loss"] + dev["aux_loss"]

    first_winner = project.read(EXPERTS)
    project.set_params(sweep={"experts": [2, 3, 4], "alphas": [0, 1]})
    log = project.run(*EVERY_TRAINING)
    four_wins = dev_loss(4) < dev_loss(first_winner)
    assert log.trained == ["mos K=4 α=0", "mos K=4 α=1"][: 1 + four_wins]

    # Whichever of the two cases that was, taking a K away gives the other.
    loser = 5 - first_winner
    project.set_params(sweep={"experts": [4] if four_wins else [loser], "alphas": [0, 1]})
    assert project.run(*EVERY_TRAINING).trained == ([] if four_wins else [f"mos K={loser} α=1"])


def test_an_edited_training_row_retrains(project):
    project.edit_first_row("data/train.csv")
    assert project.run("dvc", "repro", "train_erm").trained == ["erm"]
    assert "tiny: 3 training(s) needed" in project.run("python", "stages/estimate.py").text
    stale = project.run("dvc", "status").text
    assert all(f"{stage}:" in stale for stage in ("train_experts@tiny-2", "train_experts@tiny-3", "train_alpha@tiny-1"))


def test_ci_in_a_clone_with_a_stale_lock_pulls_every_result_and_rebuilds_mlflow_without_training(project, tmp_path):
    project.run("dvc", "remote", "add", "folder", tmp_path / "remote")
    project.run("dvc", "push", "--remote", "folder", "--run-cache")
    project.run("git", "clone", ".", tmp_path / "clone")
    clone = replace(project, root=tmp_path / "clone")
    clone.forget(lambda name, _: name.startswith(("train_erm", "train_alpha", "predict")))
    (clone.root / ".dvc/config.local").write_text("[core]\nremote = mine\n['remote \"mine\"']\nurl = ../mine\n")
    (clone.root / "mlflow.db.partial").write_text("what a kill left")
    assert clone.make_ci(f"REMOTE={tmp_path / 'remote'}").stages == set()
    assert "remote = mine" in (clone.root / ".dvc/config.local").read_text()
    assert_each_run_is_shown_once(clone, rebuilt="true")
    assert not (clone.root / "mlflow.db.partial").exists()


def test_a_committed_change_of_alpha_reruns_what_depends_on_it_and_is_in_the_summary(project, tmp_path):
    experts, old_alpha = project.read(EXPERTS), project.read("models/tiny/choices/alpha.json")
    project.set_params(sweep={"experts": [2, 3], "alphas": [0.5]}, floors={"tiny.erm.mixture.shifted.accuracy": 0.1})
    project.commit()
    summary = tmp_path / "summary.md"
    log = project.make_ci("BASE=HEAD~1", GITHUB_STEP_SUMMARY=str(summary))

    assert log.trained == [f"mos K={experts} α=0.5"]
    assert {stage.partition("@")[0] for stage in log.stages} == {
        "train_alpha", "choose_alpha", "train_mos", "choose_model", "predict", "calibrate", "mine", "evaluate",
        "score", "export", "report", "choose_cues", "fix", "recommend",
    }  # fmt: skip
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in summary.read_text().splitlines()]
    table = {row[0]: row[1:] for row in rows if row}
    assert table["sweep.alphas"] == ["[0, 1]", "[0.5]"]
    assert list(map(float, table["tiny.chosen.alpha"][:2])) == [old_alpha, 0.5]
    assert table["tiny.erm.mixture.shifted.accuracy"][-1] == "met"
    assert "tiny.erm.mixture.dev.accuracy" not in table
