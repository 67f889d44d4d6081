"""The few things that a sweep asks of DVC, each through its command line."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Collection, Iterable

from pessimix.errors import PessimixError

DVC = (sys.executable, "-m", "dvc", "--wait-for-lock")


def upstream_stages() -> dict[str, set[str]]:
    """Each stage, and those whose outputs it reads."""
    graph: dict[str, set[str]] = {}
    for line in _output("dag", "--dot").splitlines():
        if names := re.findall(r'"(.+?)"', line):  # `"a";` or `"a" -> "b";`
            graph.setdefault(names[-1], set()).update(names[:-1])
    return graph


def shell_commands(stages: Iterable[str]) -> dict[str, str]:
    """What each of these stages runs. A frozen stage runs nothing, and is left out."""
    log = _output("repro", "--dry", "--force", "--single-item", *stages)
    found = re.findall(r"(?m)^Running stage '(.+)':\n((?:> .*\n?)+)", log)
    return {name: " && ".join(line.removeprefix("> ") for line in lines.splitlines()) for name, lines in found}


def changes(stages: Iterable[str]) -> dict[str, dict[str, dict[str, str]]]:
    """For each of these stages that is out of date, its "changed deps" and "changed outs", if it has any."""
    status = json.loads(_output("status", "--json", *stages))
    return {
        stage: {kind: files for entry in entries if isinstance(entry, dict) for kind, files in entry.items()}
        for stage, entries in status.items()
    }


def restore(stages: Collection[str]) -> set[str]:
    """Clear these stages' outputs, and bring back those that DVC's run cache has. Returns the stages restored."""
    if not stages:
        return set()
    # DVC has no command for this alone. But it tries its run cache before it hands a stage to $SHELL.
    command = [*DVC, "repro", "--single-item", "--keep-going", *stages]
    attempt = subprocess.run(command, env=os.environ | {"SHELL": "false"}, capture_output=True, text=True, check=False)
    return set(stages) - (changes(stages).keys() if attempt.returncode else set())


def reproduce(stages: Collection[str]) -> None:
    """Run these stages in this order, where they are out of date, and show their output."""
    if stages and subprocess.run([*DVC, "repro", "--single-item", *stages], check=False).returncode:
        raise PessimixError("A stage failed, as DVC says above. Finished stages are kept.")


def commit(stage: str) -> None:
    """Record a stage that was run outside DVC."""
    _output("commit", "--force", stage)


def _output(*arguments: str) -> str:
    process = subprocess.run([*DVC, *arguments], capture_output=True, text=True, check=False)
    if process.returncode:
        raise PessimixError(f"`dvc {arguments[0]}` failed: {process.stderr.strip().removeprefix('ERROR: ')}")
    return process.stdout
