"""Importing the heavy libraries once for a whole `dvc repro`, and not once for each stage.

A stage that needs them asks a helper process, which has imported them, to run it again in a fork. The fork has the
stage's arguments, folder and streams, and shares nothing but the libraries with any other stage.
"""

import json
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from signal import SIG_IGN, SIGINT, signal

from pessimix.files import fingerprint

TABLES = ("pandas", "pyarrow.parquet")
CHECKS = (*TABLES, "great_expectations")
STATISTICS = (*TABLES, "scipy.stats", "sklearn.linear_model", "sklearn.metrics")
SCORES = (*STATISTICS, "torch")
MODELS = (*SCORES, "transformers.modeling_utils", "transformers.models.auto.tokenization_auto", "accelerate")
AUDITS = (*MODELS, "captum.attr")
TRACKING = ("pessimix.tracking", "mlflow", "mlflow.store.tracking.sqlalchemy_store")

SWITCH = "PESSIMIX_PRELOAD"  # 0 turns this off
# Libraries read the environment as they are imported, so a helper serves only stages that differ in no other variable.
OWN_VARIABLES = ("DVC_STAGE", "DVC_ROOT", "PWD", "OLDPWD", "SHLVL", "_")
# A library may start a GPU's driver as it is imported, and then no fork can use the GPU.
GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")

stage: str | None = None  # the function that this process's stage script named


def rerun_with(libraries: Sequence[str]) -> None:
    """Run this stage from its start where they are loaded, and exit as it does. Where that cannot be done, return."""
    if stage is None or not _may_fork():
        return
    own = {name: os.environ[name] for name in OWN_VARIABLES if name in os.environ}
    request = {"libraries": libraries, "stage": stage, "argv": sys.argv, "path": sys.path, "variables": own}
    with socket.socket(socket.AF_UNIX) as helper:
        try:
            _connect(helper)
            socket.send_fds(helper, [b"\n"], [0, 1, 2])
            helper.sendall(f"{json.dumps(request | {'folder': str(Path.cwd())})}\n".encode())
            replies = helper.makefile()
            if not replies.readline():  # an import failed, and it will do so here in plain view
                return
        except OSError:
            return
        signal(SIGINT, SIG_IGN)  # Ctrl-C reaches the fork too, and it may have work to put away
        status = int(replies.readline() or -9)
    if status < 0:
        print(f"Error: The stage was ended by signal {-status}. Memory may have run out.", file=sys.stderr)
    sys.exit(128 - status if status < 0 else status)


def is_same_user(connection: socket.socket) -> bool:
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    return bool(struct.unpack("3i", credentials)[1] == os.getuid())


def _may_fork() -> bool:
    is_plain_stage = "DVC_STAGE" in os.environ and "LOCAL_RANK" not in os.environ
    is_safe = sys.platform == "linux" and not any(Path(path).exists() for path in GPU_DRIVERS)
    return is_plain_stage and is_safe and os.environ.get(SWITCH) != "0"


def _connect(helper: socket.socket) -> None:
    """Start a helper unless one is there. It is of this process group, so whatever stops DVC stops it too."""
    shared = {name: value for name, value in os.environ.items() if name not in OWN_VARIABLES}
    address = f"\0pessimix-{fingerprint([os.getuid(), os.getpgid(0), sys.executable, sys.path[1:], shared])}"
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        command = [sys.executable, "-P", "-m", "pessimix.pipeline.fork_server", str(listener.fileno())]
        quiet = subprocess.DEVNULL
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, pass_fds=[listener.fileno()])
    helper.connect(address)
    if not is_same_user(helper):
        raise PermissionError(address)
