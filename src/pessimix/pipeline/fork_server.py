"""The helper of `preloading`: it imports libraries, forks a process for each stage, and ends when none has come."""

import gc
import json
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import Any

from pessimix.pipeline.preloading import OWN_VARIABLES, is_same_user
from pessimix.startup import configure_process

IDLE_SECONDS = 90  # DVC can take a minute to find that the stages in between are up to date
POLL_SECONDS = 0.02


def serve(listener: socket.socket) -> dict[str, Any] | None:
    """It returns a stage's request in that stage's fork, and None in the helper once that has been idle."""
    forks: dict[socket.socket, int] = {}
    busy_at = time.monotonic()
    while forks or time.monotonic() - busy_at < IDLE_SECONDS:
        for ready in select.select([listener, *forks], [], [], POLL_SECONDS if forks else 1)[0]:
            if ready is not listener:  # the stage's own process was killed
                os.kill(forks[ready], signal.SIGKILL)
            elif is_same_user(client := listener.accept()[0]):
                streams, request = _prepare(client)
                if not (pid := os.fork()):
                    for each in (listener, client, *forks):
                        each.close()
                    _become_stage(streams, request)
                    return request
                forks[client] = pid
                _tell(client, pid)
                for stream in streams:
                    os.close(stream)
        for client, pid in list(forks.items()):
            busy_at, (ended, status) = time.monotonic(), os.waitpid(pid, os.WNOHANG)
            if ended:
                _tell(client, os.waitstatus_to_exitcode(status))
                del forks[client]
                client.close()
    return None


def _prepare(client: socket.socket) -> tuple[list[int], dict[str, Any]]:
    streams = socket.recv_fds(client, 1, 3)[1]
    with client.makefile() as lines:
        request = json.loads(lines.readline())
    for library in request["libraries"]:
        import_module(library)
    gc.freeze()  # a collection in a fork would copy every page that it looks at
    return streams, request


def _become_stage(streams: list[int], request: dict[str, Any]) -> None:
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["folder"])
    for name in OWN_VARIABLES:
        os.environ.pop(name, None)
    os.environ.update(request["variables"])
    sys.argv[:], sys.path[:] = request["argv"], request["path"]


def _tell(client: socket.socket, number: int) -> None:
    with suppress(OSError):
        client.sendall(f"{number}\n".encode())


if __name__ == "__main__":
    configure_process()
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # it must still report how a stage ended
    if asked := serve(socket.socket(fileno=int(sys.argv[1]))):
        from pessimix.pipeline.entry import call_stage

        signal.signal(signal.SIGINT, on_interrupt)
        call_stage(asked["stage"])
