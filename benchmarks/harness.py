"""What the speed benchmarks share: their arguments, their rows, and a fair stopwatch."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import torch

from pessimix.model.devices import default_device

DEVICE = default_device()


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="JSON Lines file with text pairs and labels")
    arguments.add_argument("--text", nargs="+", default=["premise", "hypothesis"])
    arguments.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments.add_argument("--experts", type=int, default=10)
    return arguments


def read_rows(path: Path, columns: list[str], count: int) -> tuple[list[list[str]], list[int]]:
    """The file's first rows, begun again if it is short: one list of texts for each segment, and the labels."""
    table = pd.read_json(path, lines=True, nrows=count, dtype=False)
    table = table.iloc[[number % len(table) for number in range(count)]]
    return [table[column].tolist() for column in columns], pd.factorize(table["label"])[0].tolist()


def now() -> float:
    if DEVICE.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()


def seconds(run: Callable[[], object]) -> float:
    start = now()
    run()
    return now() - start


def cpu_seconds(*arguments: object, source: Path | None = None) -> float:
    """Of a whole `pessimix` command, start-up included: this checkout's, or the one in `source`."""
    environment = os.environ | ({"PYTHONPATH": str(source / "src")} if source else {})
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "pessimix", *map(str, arguments)]
    subprocess.run(command, env=environment, check=True, stdout=sys.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def median_seconds(contenders: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Take turns, so that a slow spell of the machine falls on everyone."""
    times = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    return {name: statistics.median(turn[name] for turn in times) for name in contenders}
