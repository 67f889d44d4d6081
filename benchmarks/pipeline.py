"""The CPU time of the demo, and of reruns that train nothing, against another checkout's. Linux only.

python benchmarks/pipeline.py CHECKOUT

Each runs in a fresh clone of its last commit, on one thread. The two checkouts run at the same time, on a core each.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

ROOT = Path(__file__).parents[1]
EDITS = [("report", {"patterns": 5}), ("budget", 2)]


def repro_seconds(project: Path) -> float:
    """With the helper that the stages are forked from, which outlives DVC and so is no finished child."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(project / "src"), "OMP_NUM_THREADS": "1"}
    dvc = subprocess.Popen(["dvc", "repro"], cwd=project, env=environment, stdout=sys.stderr, process_group=0)
    _, status, usage = os.wait4(dvc.pid, 0)
    if status:
        sys.exit("dvc repro failed.")
    seconds = usage.ru_utime + usage.ru_stime
    for process in psutil.process_iter():
        with suppress(psutil.Error, ProcessLookupError):
            if os.getpgid(process.pid) == dvc.pid:
                seconds += sum(process.cpu_times()[:4])  # its own and its children's
                process.send_signal(signal.SIGTERM)
    return seconds


def edit(project: Path, key: str, value: object) -> None:
    params = yaml.safe_load((project / "params.yaml").read_text())
    params[key] = params.get(key, {}) | value if isinstance(value, dict) else value
    (project / "params.yaml").write_text(yaml.safe_dump(params))


def measure(checkout: Path, fixes: bool = True) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        subprocess.run(["git", "clone", "--quiet", checkout, project], check=True)
        if not fixes:
            edit(project, "fix", {"remedy": "none"})
        yield "the demo", repro_seconds(project)
        for key, value in EDITS:
            edit(project, key, value)
            yield f"a rerun after an edit to {key}", repro_seconds(project)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(dict, measure(parser.parse_args().checkout))
        ours = {"with the fix": dict(measure(ROOT)), "with no fix": dict(measure(ROOT, fixes=False))}
    theirs = running.result()
    for title, times in ours.items():
        for name, seconds in times.items():
            print(f"{name}, {title}: {seconds:.0f} s, against {theirs[name]:.0f} s: {seconds / theirs[name]:.0%}")


if __name__ == "__main__":
    main()
