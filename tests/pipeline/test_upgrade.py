"""`pessimix init --upgrade`, on projects as two earlier commits wrote them."""

import hashlib
import json
import re
import shutil
import tarfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytest

import pessimix
from pessimix.config.params import Params
from pessimix.pipeline.project_files import generated_files
from pessimix.pipeline.upgrading import RELEASED

FIXTURES = Path(__file__).parents[1] / "fixtures"
each_commit = pytest.mark.parametrize("commit", ["d53fa49", "de52304"])
TINY = {
    "tasks": "[tiny]", "seeds": "[0]", "name": "encoder", "max_length": "32", "epochs": "1", "batch_size": "16",
    "learning_rate": "0.01", "experts": "[2, 3]", "alphas": "[0, 1]", "examples": "4", "min_support": "5",
}  # fmt: skip


def unpack(commit, folder):
    with tarfile.open(FIXTURES / f"project-{commit}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_a_release_lists_its_own_files_so_that_the_next_can_tell_them_from_edited_ones():
    heading = re.search(r"(?m)^## (.*)", (FIXTURES.parents[1] / "CHANGELOG.md").read_text("utf-8"))[1]
    assert heading in ("Unreleased", pessimix.__version__)
    listed, lacking = json.loads(RELEASED.read_text()), {}
    for name, text in generated_files().items():
        digest = hashlib.sha256(text.encode()).hexdigest()[:12]
        if not name.endswith(("ignore", "requirements.txt")) and digest not in listed.get(name, ()):
            lacking[name] = digest
    assert heading == "Unreleased" or lacking == {}


@each_commit
def test_an_unedited_project_gets_the_files_of_a_new_one(run, tmp_path, commit):
    old = unpack(commit, tmp_path / "old")
    (old / "Makefile").write_bytes((old / "Makefile").read_bytes().replace(b"\n", b"\r\n"))
    (old / "stamps/params").mkdir(parents=True)
    params = Params.load(old / "params.yaml")
    assert run("init", old, "--upgrade").status == run("init", tmp_path / "new").status == 0
    upgraded, new = files(old), files(tmp_path / "new")
    assert upgraded.keys() <= new.keys() and not (old / "stamps").exists()
    assert all(name.startswith(("presets/", "data/tasks/")) for name in new.keys() - upgraded.keys())
    different = {name for name in upgraded if upgraded[name] != new[name]} - {"data/tasks/example.yaml"}
    assert different <= {"params.yaml", ".gitignore", ".dvcignore", ".pessimix-project"}
    assert Params.load(old / "params.yaml") == params
    assert "strength: 1.0" in (old / "params.yaml").read_text()
    assert f"mlflow=={version('mlflow')}" in (old / "requirements.txt").read_text().splitlines()

    assert run("init", old, "--upgrade").err.count("\n") == 1
    assert files(old) == upgraded


@each_commit
def test_nothing_of_hers_is_lost(run, tmp_path, commit):
    old = unpack(commit, tmp_path)
    set_aside = ["Makefile", "dvc.yaml", "stages/stamp.py", "stages/sweep.py", "stages/train.py"]
    in_place = [".dvc/config", "data/tasks/demo.yaml", "presets/demo.yaml", "stages/mine_too.py", "data/files/a.csv"]
    added_to = [".gitignore", "requirements.txt", "params.yaml"]
    for name in [*set_aside, *in_place, *added_to, "dvc.lock", "models/demo/chosen/config.json"]:
        (old / name).parent.mkdir(parents=True, exist_ok=True)
        with (old / name).open("a") as file:
            file.write(f"# My {name}\n")
    shutil.rmtree(old / ".github")
    before = files(old)

    result = run("init", old, "--upgrade")
    after = files(old)
    assert re.findall(r"Your (\S+) is now before-upgrade/1/\1\.", result.err) == set_aside
    for name in [*set_aside, "dvc.lock", "models/demo/chosen/config.json"]:
        assert after[f"before-upgrade/1/{name}"] == before[name]
    for name in [*in_place, "models/demo/chosen/config.json"]:
        assert after[name] == before[name]
    for name in added_to:
        assert set(before[name].splitlines()) - set(after[name].splitlines()) <= {b"pessimix==0.1.0"}
    assert "stages/stamp.py" not in after and b"My" not in after["dvc.yaml"] and not (old / ".github").exists()


def test_a_folder_that_is_no_project_or_has_a_mistake_is_left_as_it_was(run, tmp_path):
    assert "lacks dvc.yaml or params.yaml" in run("init", tmp_path, "--upgrade").err
    with (unpack("de52304", tmp_path) / "params.yaml").open("a") as params:
        params.write("trainig: {}\n")
    before, result = files(tmp_path), run("init", tmp_path, "--upgrade")
    assert (result.status, files(tmp_path)) == (2, before)
    assert "trainig: unknown key" in result.err


@pytest.mark.pipeline
@each_commit
def test_it_runs_to_the_same_figures_as_a_new_project(run, built, tmp_path, commit):
    old = replace(built, root=unpack(commit, tmp_path))
    text = (old.root / "params.yaml").read_text()
    for key, value in TINY.items():
        text = re.sub(rf"(?m)^( *{key}): [^#\n]*", rf"\1: {value} ", text, count=1)
    text = re.sub(r"  probed: .*\n", "", text).replace("\nmining:\n", "\nmining:\n  probed: 3\n")
    (old.root / "params.yaml").write_text(re.sub(r"(?m)^  rule: (mixture|auto)", "  rule: budgeted", text))
    # With the finished work, so that it need not be done again.
    for name in ("encoder", ".resume", ".dvc/cache"):
        shutil.copytree(built.root / name, old.root / name)
    for name in ("data/train.csv", "data/shifted.csv", "data/tasks/tiny.yaml"):
        shutil.copy(built.root / name, old.root / name)
    old.run("git", "init")

    assert run("init", old.root, "--upgrade").status == 0
    old.run("dvc", "repro", "report")
    assert old.read("reports/metrics.json") == built.read("reports/metrics.json")
    assert old.read("models/tiny/chosen/pessimix.json")["rule"] == "mixture"
