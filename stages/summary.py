"""For `make ci`: what a change did, and whether it may ship. python stages/summary.py REVISION"""

import os
import subprocess
import sys
from pathlib import Path

from pessimix import pipeline


def show(markdown: str) -> None:
    print(markdown, end="\n\n")
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(path).open("a", encoding="utf-8") as file:
            print(markdown, end="\n\n", file=file)


with pipeline.stage():
    base, tasks = sys.argv[1], pipeline.Task.open_all()
    for kind in ("params", "metrics"):
        command = [sys.executable, "-m", "dvc", kind, "diff", "--md", "--no-path", base]
        table = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
        show(f"## {kind.capitalize()} against `{base}`\n\n{table if len(table.splitlines()) > 2 else 'No change.'}")
    show(pipeline.describe_gates(tasks))
    if any(pipeline.reasons_not_to_ship(tasks).values()):
        sys.exit("Do not ship yet.")
