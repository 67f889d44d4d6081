"""Stages share imported libraries, and otherwise behave as processes of their own."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pessimix.pipeline.preloading import GPU_DRIVERS

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or any(Path(path).exists() for path in GPU_DRIVERS), reason="stages are not forked here"
)

LIBRARY = """
import os
from pathlib import Path
assert not os.environ.get("BROKEN"), "this library is broken"
with Path(__file__).with_name("imports").open("a") as file:
    file.write("x")
used_by = []
"""
STAGE = """
import os, sys, time
from pessimix.pipeline.preloading import rerun_with

def stage(word: str, status: int = 0, seconds: float = 0):
    rerun_with(["library"])
    import library
    library.used_by.append(word)
    print(library.used_by, os.path.basename(os.getcwd()), os.environ["DVC_STAGE"], os.getpid(), flush=True)
    time.sleep(seconds)
    os.kill(os.getpid(), -status) if status < 0 else sys.exit(status)
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "library.py").write_text(LIBRARY)
    (tmp_path / "mine.py").write_text(STAGE)

    def start(word, *flags, **variables):
        (tmp_path / word).mkdir()
        program = "from pessimix.pipeline.entry import run_stage; run_stage('mine:stage')"
        path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {"PYTHONPATH": path, "DVC_STAGE": word} | variables
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        command = [sys.executable, "-c", program, word, *flags]
        return subprocess.Popen(command, cwd=tmp_path / word, env=environment, **streams)

    return start


@pytest.mark.parametrize(
    ("variables", "imports"), [({}, "x"), ({"PESSIMIX_PRELOAD": "0"}, "xx"), ({"ANOTHER_SETTING": "1"}, "xx")]
)
def test_a_library_is_imported_once_and_nothing_else_is_shared(start, tmp_path, variables, imports):
    for word, status, given in (("a", 0, {}), ("b", 7, variables)):
        process = start(word, f"--status={status}", **given)
        assert process.communicate()[0].startswith(f"['{word}'] {word} {word} ")
        assert process.returncode == status
    assert (tmp_path / "imports").read_text() == imports


def test_a_failed_import_and_a_killed_fork_are_both_seen(start):
    broken, killed = start("a", BROKEN="1"), start("b", "--status=-9")
    assert "this library is broken" in broken.communicate()[0]
    assert ("ended by signal 9" in killed.communicate()[0], killed.returncode) == (True, 137)


def test_killing_a_stage_kills_its_fork(start):
    process = start("a", "--seconds=600")
    fork = int(process.stdout.readline().split()[-1])
    assert fork != process.pid
    process.kill()
    process.communicate(timeout=60)  # which ends only once the fork has let go of the pipe
    deadline = time.monotonic() + 60
    while psutil.pid_exists(fork) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not psutil.pid_exists(fork)


def test_the_stages_that_follow_every_edit_load_no_library_that_they_do_not_use():
    program = "import sys, pessimix.pipeline.report, pessimix.pipeline.publish; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert loaded & {"torch", "sklearn", "scipy.stats", "matplotlib"} == {"matplotlib"}
