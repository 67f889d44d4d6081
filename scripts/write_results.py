"""Write the presets' figures into the two pages of results: python scripts/write_results.py FOLDER [FOLDER ...]

Each folder is a clone in which `make repro PRESET=NAME` has finished. Presets that are not given keep their tables.
"""

import json
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from result_tables import Run, summary_rows, tables_by_seed

from pessimix.config.params import Params
from pessimix.errors import PessimixError
from pessimix.pipeline.task import Task

ROOT = Path(__file__).parents[1].resolve()
SUMMARY, BY_SEED = "docs/results.md", "docs/results-by-seed.md"


def finished_preset(root: Path) -> tuple[str, Task]:
    """The preset and task of the run in the current folder, if it is what the clone at `root` would compute."""
    params = Params.load()
    names = [path.stem for path in sorted(root.glob("presets/*.yaml")) if Params.load(path) == params]
    if not names:
        raise PessimixError("Its params.yaml is none of today's presets.")
    task = Task.open(params.tasks[0])
    patterns = (f"data/tasks/{task.name}.yaml", "dvc.yaml", "stages/*.py", "src/**/*.py")
    for name in (path.relative_to(root) for pattern in patterns for path in sorted(root.glob(pattern))):
        if not name.is_file() or name.read_bytes() != (root / name).read_bytes():
            raise PessimixError(f"Its {name} is not today's.")
    status = subprocess.run([sys.executable, "-m", "dvc", "status", "--json"], capture_output=True, check=True).stdout
    if unfinished := [stage for stage, changes in json.loads(status).items() if changes != ["always changed"]]:
        raise PessimixError(f"It has not finished: {unfinished[0]} is out of date.")
    return names[0], task


def with_tables(page: str, preset: str, tables: str) -> str:
    start, end = f"<!-- {preset} -->", f"<!-- /{preset} -->"
    page, places = re.subn(f"(?s){start}.*?{end}", lambda _: f"{start}\n\n{tables}\n\n{end}", page)
    if not places:
        raise PessimixError(f"The page has no place for {preset}. Add the lines {start} and {end} to it.")
    return page


def with_rows(page: str, preset: str, rows: list[list[str]]) -> str:
    """A preset's first row names it and its cue, in two cells that are kept. Its other rows leave those empty."""
    found = re.search(rf"(?m)^(\|[^|]*`{preset}`[^|]*\|[^|]*\|).*\n(\| \| \|.*\n)*", page)
    if not found:
        raise PessimixError(f"The summary has no row for {preset}. Add one whose first cell holds `{preset}`.")
    lines = (f"{'| | |' if number else found[1]} {' | '.join(cells)} |\n" for number, cells in enumerate(rows))
    return page[: found.start()] + "".join(lines) + page[found.end() :]


def main(folders: list[str]) -> None:
    pages = {name: (ROOT / name).read_text("utf-8") for name in (SUMMARY, BY_SEED)}
    for folder in folders:
        try:
            with chdir(folder):
                preset, task = finished_preset(ROOT)
                pages[SUMMARY] = with_rows(pages[SUMMARY], preset, summary_rows(run := Run(task)))
                pages[BY_SEED] = with_tables(pages[BY_SEED], preset, tables_by_seed(run))
        except (PessimixError, OSError) as error:
            sys.exit(f"Error: {folder}: {error}")
    for name, page in pages.items():
        (ROOT / name).write_text(page, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
