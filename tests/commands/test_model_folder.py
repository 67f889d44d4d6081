"""Whatever happens while a command holds --out, a whole model and the user's own files remain."""

import multiprocessing
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from interrupted import (
    Model,
    fail,
    fill_at_every_step,
    in_a_child,
    kill,
    listing,
    model_in,
    only_a_model,
    press_ctrl_c,
    replace_at_every_step,
    save,
)

import pessimix
from pessimix import PessimixError
from pessimix.commands.model_folder import claim_model_folder

FIXTURES = Path(__file__).parents[1] / "fixtures"
# The forked children only move files.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture(scope="module")
def apart():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield lambda *call: process.submit(*call).result()


@pytest.mark.parametrize("interrupt", [kill, press_ctrl_c, fail])
@pytest.mark.parametrize("can_exchange", [True, False], ids=["exchange", "two renames"])
def test_a_whole_model_is_there_at_every_step_of_replacing_it(apart, tmp_path, interrupt, can_exchange):
    seen, gaps = apart(replace_at_every_step, tmp_path, interrupt, can_exchange)
    assert min(seen.count("old"), seen.count("new")) > 10, seen
    # Only a kill between the two renames leaves the move for the next command.
    assert gaps == (interrupt is kill and not can_exchange)


@pytest.mark.parametrize("interrupt", [kill, press_ctrl_c])
@pytest.mark.parametrize("is_mount_point", [True, False], ids=["empty mount point", "image's model"])
def test_a_folder_that_cannot_be_renamed_never_shows_part_of_a_model(apart, tmp_path, interrupt, is_mount_point):
    assert apart(fill_at_every_step, tmp_path, interrupt, is_mount_point) == "new"


def test_files_saved_meanwhile_are_kept_even_under_the_models_own_names(tmp_path, capsys):
    save(out := tmp_path / "m", "old")
    with claim_model_folder(out, overwrite=True) as folder:
        (out / "config.json").write_text("my edit")
        (out / "extra/notes.txt").write_text("mine")
        folder.save(Model("new"))
    assert model_in(out) == "new"
    assert listing(tmp_path) == only_a_model("m", "config.kept-1.json", "extra/notes.txt")
    assert (out / "config.kept-1.json").read_text() == "my edit"
    assert "It is now config.kept-1.json" in capsys.readouterr().err
    (out / "config.kept-1.json").unlink()
    with pytest.raises(PessimixError, match=r"other files, such as extra/notes\.txt"):
        save(out, "newer")


def test_a_model_that_pessimix_did_not_write_is_never_replaced(tmp_path):
    Model("theirs").save_pretrained(tmp_path)
    with pytest.raises(PessimixError, match="other files"):
        save(tmp_path, "new")
    assert model_in(tmp_path) == "theirs"


def test_a_link_to_the_model_stays_a_link(tmp_path):
    save(tmp_path / "m", "old")
    (tmp_path / "latest").symlink_to("m")
    save(tmp_path / "latest", "new")
    assert ((tmp_path / "latest").is_symlink(), model_in(tmp_path / "m")) == (True, "new")


def test_train_keeps_a_file_saved_into_out_and_a_second_train_is_refused(
    run, reviews, encoder_folder, tmp_path, monkeypatch
):
    out, train, second = tmp_path / "m", pessimix.train, []
    command = ["train", reviews, "--text", "review", "--label", "stars", "--encoder", encoder_folder, "--out", out]

    def train_then_meddle(*arguments, **keywords):
        model = train(*arguments, **keywords)
        checkpoints = listing(keywords["checkpoints"])
        second.append(run(*command, "--seed", 1))
        assert listing(keywords["checkpoints"]) == checkpoints != set()
        out.mkdir()
        (out / "notes.txt").write_text("mine")
        return model

    monkeypatch.setattr(pessimix, "train", train_then_meddle)
    assert run(*command, "--epochs", 1).status == 0
    assert (second[0].status, "Another command is writing" in second[0].err) == (2, True)
    assert (out / "notes.txt").read_text() == "mine"
    assert pessimix.load(out).labels == ["high", "low", "none"]
    assert [*tmp_path.rglob(".*")] == []


def test_a_killed_holder_blocks_nothing_and_its_checkpoints_wait_for_the_next_training(tmp_path):
    def train_until_killed():
        with claim_model_folder(tmp_path / "m", overwrite=False) as folder:
            (folder.checkpoints() / "step").mkdir(parents=True)
            kill()

    assert in_a_child(train_until_killed) == -signal.SIGKILL
    save(tmp_path / "m", "needs no training")
    with claim_model_folder(tmp_path / "m", overwrite=True) as folder:
        assert listing(folder.checkpoints()) == {"step"}
        folder.save(Model("trained"))
    assert listing(tmp_path) == only_a_model("m")


@contextmanager
def not_as_root():
    """Root may write anywhere."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.fixture
def read_only():
    """A folder that anyone can reach, unlike tmp_path."""
    with tempfile.TemporaryDirectory() as name:
        for inner, mode in (("closed", 0o555), ("open", 0o777)):
            Path(name, inner).mkdir()
            Path(name, inner).chmod(mode)
        Path(name).chmod(0o555)
        yield Path(name)


@pytest.mark.parametrize("name", ["closed", "new", "new/deeper"])
def test_a_folder_that_cannot_be_written_is_refused_before_any_work(read_only, name):
    with pytest.raises(PessimixError, match="Cannot write"), not_as_root(), claim_model_folder(read_only / name, False):
        pytest.fail("the work began")


def test_an_open_folder_in_a_read_only_one_is_filled_where_it_stands(read_only):
    with not_as_root():
        save(read_only / "open", "new")
    assert listing(read_only) == only_a_model("open") | {"closed"}


ON_MOUNTS = """
from pathlib import Path
from pessimix import PessimixError
from pessimix.commands.model_folder import claim_model_folder

class Model(str):
    def save_pretrained(self, folder):
        (folder / "config.json").write_text(self)

for out in map(Path, ("other-disk", "same-disk", "read-only", "image/m")):
    for name in ("first", "second"):
        try:
            with claim_model_folder(out, overwrite=True) as folder:
                print("working")
                folder.checkpoints().mkdir(parents=True)
                folder.save(Model(name))
        except PessimixError as error:
            print(str(error).split(",")[0].split(".")[0])
    print([path.name for path in sorted(out.iterdir())], *(path.read_text() for path in out.glob("config.json")))
"""


def test_mount_points_and_an_images_folder_are_filled_or_else_refused_before_any_work(tmp_path):
    mounts = """mkdir -p other-disk same-disk read-only image layers/image/m layers/writable
        mount -t tmpfs none other-disk; mount --bind same-disk same-disk; mount -t tmpfs -o ro none read-only
        cd layers; mount -t tmpfs none writable; mkdir writable/upper writable/work
        mount -t overlay none -o lowerdir=image,upperdir=writable/upper,workdir=writable/work ../image; cd ..
        echo mounted; "$0" -c "$1" """
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]  # mounts that end with the process
    if not shutil.which("unshare"):
        pytest.skip("needs Linux")
    done = subprocess.run([*private, mounts, sys.executable, ON_MOUNTS], cwd=tmp_path, capture_output=True, text=True)
    if "mounted" not in done.stdout:
        pytest.skip("needs a mount namespace")
    filled = "['config.json', 'pessimix-files.json'] first"
    assert done.stdout.splitlines()[1:] == [
        *("working", "other-disk is a mount point", filled),
        *("working", "same-disk is a mount point", filled),
        *["Cannot write read-only (Read-only file system)"] * 2,
        "[]",
        *("working", "working", filled.replace("first", "second")),
    ], done.stderr


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_saved_weights_have_the_umasks_mode(tmp_path, umask, mode):
    model, before = pessimix.load(FIXTURES / "model-v1"), os.umask(umask)
    try:
        model.save_pretrained(tmp_path / "ours")
        with claim_model_folder(tmp_path / "plain", overwrite=False) as folder:
            folder.save(model.network.encoder.transformer)
    finally:
        os.umask(before)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("*/*")} == {mode}


def test_a_model_of_version_1_is_replaced_but_for_its_card_which_may_be_edited(tmp_path):
    out = shutil.copytree(FIXTURES / "trained-v1", tmp_path / "m")
    save(out, "new")
    assert listing(tmp_path) == only_a_model("m", "README.md")
