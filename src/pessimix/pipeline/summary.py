"""What a change did to the params and the metrics, as Markdown, and whether the metrics keep to their floors."""

import difflib
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from pessimix.config.params import Params
from pessimix.errors import PessimixError
from pessimix.files import read_json
from pessimix.pipeline import paths


def summary(base: str) -> None:
    """Print the summary, and add it to the job's own under GitHub Actions. A missed floor exits with status 1."""
    for kind in ("params", "metrics"):
        command = [sys.executable, "-m", "dvc", kind, "diff", "--md", "--no-path", base]
        table = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
        has_rows = len(table.splitlines()) > 2
        _show(f"## {kind.capitalize()} against `{base}`\n\n{table if has_rows else 'No change.'}")
    check_floors(Params.load().floors)


def check_floors(floors: dict[str, float]) -> None:
    if not floors:
        return
    metrics = pd.json_normalize(read_json(paths.REPORTS / "metrics.json")).iloc[0].to_dict()
    if unknown := [name for name in floors if name not in metrics]:
        nearest = ", ".join(difflib.get_close_matches(unknown[0], metrics, cutoff=0))
        raise PessimixError(
            f'params.yaml has a floor for "{unknown[0]}", but reports/metrics.json has no such metric. '
            f"The nearest are {nearest}."
        )
    missed = [name for name, floor in floors.items() if metrics[name] < floor]
    rows = [
        f"| {name} | {floor:g} | {metrics[name]:g} | {'**missed**' if name in missed else 'met'} |"
        for name, floor in floors.items()
    ]
    _show("\n".join(["## Floors", "", "| Metric | Floor | Value | Result |", "|---|---|---|---|", *rows]))
    if missed:
        sys.exit(f"Below the floor set in params.yaml: {', '.join(missed)}.")


def _show(section: str) -> None:
    print(f"{section}\n")
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(f"{section}\n\n")
