"""What a change did to the params and the metrics, as Markdown, and whether the run passes its gates."""

import os
import subprocess
import sys
from pathlib import Path

from pessimix.errors import PessimixError
from pessimix.pipeline.gates import evaluations, has_regression, run_gates
from pessimix.report.pages import escape_markdown


def summary(base: str) -> None:
    """Print the summary, and add it to the job's own under GitHub Actions. A failed gate exits with status 1."""
    for kind in ("params", "metrics"):
        command = [sys.executable, "-m", "dvc", kind, "diff", "--md", "--no-path", base]
        table = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
        has_rows = len(table.splitlines()) > 2
        _show(f"## {kind.capitalize()} against `{base}`\n\n{table if has_rows else 'No change.'}")
    check_run()


def check_run() -> None:
    gates = run_gates()
    if unknown := [gate for gate in gates if gate.value is None]:
        raise PessimixError(unknown[0].describe())
    for kind in ("floor", "ceiling"):
        rows = [
            f"| {gate.name} | {gate.limit:g} | {gate.value:g} | {'met' if gate.is_met else '**missed**'} |"
            for gate in gates
            if gate.kind == kind
        ]
        if rows:
            title = kind.capitalize()
            _show("\n".join([f"## {title}s", "", f"| Metric | {title} | Value | Result |", "|---|---|---|---|", *rows]))
    failures = [gate.describe() for gate in gates if not gate.is_met]
    failures += [
        f"The recommended model of {task} is clearly worse than the plain one on some rows. The report says which."
        for task, evaluation in evaluations().items()
        if has_regression(evaluation)
    ]
    if failures:
        _show("\n".join(["## Do not ship yet", "", *(f"- {escape_markdown(failure)}" for failure in failures)]))
        sys.exit(f"Do not ship yet. {' '.join(failures)}")


def _show(section: str) -> None:
    print(f"{section}\n")
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(f"{section}\n\n")
