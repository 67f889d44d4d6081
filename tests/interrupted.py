"""Saving a stand-in for a model, and stopping at each step of it.

That takes hundreds of forks, which are slow from a process that holds PyTorch. So this imports little, and runs apart.
"""

import errno
import os
import signal
import sys
from itertools import count
from pathlib import Path
from unittest.mock import patch

from pessimix import folders
from pessimix.commands.model_folder import claim_model_folder

NAMES = ("config.json", "weights.bin", "extra/vocabulary.txt")
NO_STEP_LEFT = 7


class Model:
    """Every file says which model it belongs to."""

    def __init__(self, name):
        self.name = name

    def save_pretrained(self, folder):
        (folder / "extra").mkdir()
        for name in NAMES:
            (folder / name).write_text(self.name)


def save(out, name):
    with claim_model_folder(out, overwrite=True) as folder:
        folder.save(Model(name))


def model_in(out):
    (name,) = {(out / name).read_text() for name in NAMES}
    return name


def listing(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")}


def only_a_model(name, *others):
    return {name, *(f"{name}/{inner}" for inner in (*NAMES, "extra", "pessimix-files.json", *others))}


def in_a_child(work):
    """Its exit status, which is negative if a signal ended it."""
    if not (child := os.fork()):
        try:
            work()
            os._exit(0)
        except BaseException:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def replace_until(step, interrupt, out):
    """Replace the model while a user saves a note beside it, and stop before that many changes to the disk."""
    steps = count()

    def watch(event, arguments):
        changes = {"open", "os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "ctypes.dlopen"}
        if event in changes and next(steps) == step:
            interrupt()

    with claim_model_folder(out, overwrite=True) as folder:
        (out / "notes.txt").write_text("mine")
        sys.addaudithook(watch)
        folder.save(Model("new"))
    os._exit(NO_STEP_LEFT if next(steps) <= step else 0)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def press_ctrl_c():
    raise KeyboardInterrupt


def fail():
    raise OSError(errno.EIO, "Input/output error")


@patch("os.fsync", int)  # which only a power cut would miss
def replace_at_every_step(root, interrupt, can_exchange):
    """The model that was found each time, and how often there was none until the next command."""
    seen, gaps = [], 0
    with patch.object(folders, "exchange", folders.exchange if can_exchange else lambda *_: False):
        for step in count():
            save(out := root / str(step) / "m", "old")
            status = in_a_child(lambda: replace_until(step, interrupt, out))  # noqa: B023
            if out.exists():
                seen.append(model_in(out))
            else:
                gaps += 1
            assert status not in (0, NO_STEP_LEFT) or seen[-1] == "new", step
            with folders.Target(out).locked():  # as the next command does first
                seen.append(model_in(out))
            assert listing(out.parent) == only_a_model("m", "notes.txt"), step
            if status == NO_STEP_LEFT:
                break
    return seen, gaps


@patch("os.fsync", int)
@patch.object(folders, "exchange", lambda *_: False)
def fill_at_every_step(root, interrupt, is_mount_point):
    """For a folder that cannot be renamed: an empty mount point, or an image's model. Gives the last model found."""
    rename = Path.rename

    def refuse_the_folder(path, to):
        return fail() if path.name == "m" else rename(path, to)

    with patch.object(Path, "rename", refuse_the_folder), patch.object(Path, "is_mount", lambda _: is_mount_point):
        for step in count():
            (out := root / str(step) / "m").mkdir(parents=True)
            if not is_mount_point:
                save(out, "old")
            status = in_a_child(lambda: replace_until(step, interrupt, out))  # noqa: B023
            assert not (out / "config.json").exists() or model_in(out), step
            with folders.Target(out).locked():
                pass
            nothing_yet = is_mount_point and listing(out) == {"notes.txt"}
            assert nothing_yet or (model_in(out) and listing(out.parent) == only_a_model("m", "notes.txt")), step
            if status == NO_STEP_LEFT:
                break
    return model_in(out)
