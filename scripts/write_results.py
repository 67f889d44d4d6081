"""Write the presets' tables into docs/results.md: python scripts/write_results.py FOLDER [FOLDER ...]

Each folder is a clone in which `make repro PRESET=NAME` has finished. Presets that are not given keep their tables.
"""

import re
import sys
from contextlib import chdir
from pathlib import Path

from result_tables import task_tables

from pessimix.config.params import Params
from pessimix.errors import PessimixError
from pessimix.files import read_json
from pessimix.pipeline import dvc_commands, paths
from pessimix.pipeline.code_hash import source_hashes

ROOT = Path(__file__).parents[1].resolve()
PAGE = ROOT / "docs/results.md"


def finished_preset(root: Path) -> tuple[str, str]:
    """The preset and task of the run in the current folder, if it is what the clone at `root` would compute."""
    params = Params.load()
    names = [path.stem for path in sorted(root.glob("presets/*.yaml")) if Params.load(path) == params]
    if not names:
        raise PessimixError("Its params.yaml is none of today's presets.")
    task = params.tasks[0]
    for path in (paths.card(task), Path("dvc.yaml")):
        if path.read_bytes() != (root / path).read_bytes():
            raise PessimixError(f"Its {path} is not today's.")
    if unfinished := [stage for stage, changes in dvc_commands.changes([]).items() if changes]:
        raise PessimixError(f"It has not finished: {unfinished[0]} is out of date.")
    if changed := changed_modules(task):
        raise PessimixError(f"It ran with other code: {changed[0]} has changed since.")
    return names[0], task


def changed_modules(task: str) -> list[str]:
    stamps = [read_json(path) for path in paths.code_stamp("train").parent.iterdir()]
    stamps += [read_json(path)["code"] for path in paths.stamp(task, "methods/erm").parent.iterdir()]
    ran = {module: code for stamp in stamps for module, code in stamp.items() if module.startswith("pessimix.")}
    return sorted(module for module, code in ran.items() if source_hashes(module)[module] != code)


def with_tables(page: str, preset: str, tables: str) -> str:
    start, end = f"<!-- {preset} -->", f"<!-- /{preset} -->"
    page, places = re.subn(f"(?s){start}.*?{end}", lambda _: f"{start}\n\n{tables}\n\n{end}", page)
    if not places:
        raise PessimixError(f"The page has no place for {preset}. Add the lines {start} and {end} to it.")
    return page


def main(folders: list[str]) -> None:
    page = PAGE.read_text("utf-8")
    for folder in folders:
        try:
            with chdir(folder):
                preset, task = finished_preset(ROOT)
                page = with_tables(page, preset, task_tables(task))
        except (PessimixError, OSError) as error:
            sys.exit(f"Error: {folder}: {error}")
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
