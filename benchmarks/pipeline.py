"""The time of the demo, and of a rerun that only writes the report, against another checkout's.

python benchmarks/pipeline.py CHECKOUT

Each runs in a fresh clone of its last commit, in turn, with this environment's libraries. Leave the machine idle.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[1]


def repro_seconds(project: Path) -> float:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(project / "src")}
    start = time.perf_counter()
    dvc = subprocess.Popen(["dvc", "repro"], cwd=project, env=environment, stdout=sys.stderr, process_group=0)
    if dvc.wait():
        sys.exit("dvc repro failed.")
    seconds = time.perf_counter() - start
    with suppress(ProcessLookupError):  # what it left running would slow the next
        os.killpg(dvc.pid, signal.SIGTERM)
    return seconds


def measure(checkout: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        subprocess.run(["git", "clone", "--quiet", checkout, project], check=True)
        whole, params = repro_seconds(project), project / "params.yaml"
        params.write_text(params.read_text("utf-8").replace("patterns: 10", "patterns: 5"), "utf-8")
        return {"the demo": whole, "a rerun after an edit to report": repro_seconds(project)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    theirs, ours = measure(parser.parse_args().checkout), measure(ROOT)
    for name, seconds in ours.items():
        print(f"{name}: {seconds:.1f} s, against {theirs[name]:.1f} s: {seconds / theirs[name]:.0%}")


if __name__ == "__main__":
    main()
