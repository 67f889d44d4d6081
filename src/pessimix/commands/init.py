"""`pessimix init`."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.data.rows import ReadOptions
from pessimix.errors import PessimixError

# pyproject.toml puts the same files in the wheel.
PROJECT_FILES = (
    ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore", ".github/workflows/pipeline.yml", "Makefile",
    "dvc.yaml", "data/tasks/*.yaml", "presets/*.yaml", "stages/*.py",
)  # fmt: skip


@with_read_flags
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    train: Annotated[
        str | None, Option(metavar="FILE", help="Your labelled rows. Default: the synthetic demo.")
    ] = None,
    text: Annotated[list[str] | None, Option(metavar="COL", help="The text column. Give it twice for pairs.")] = None,
    label: Annotated[str | None, Option(metavar="COL", help="The label column.")] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Write a DVC project that trains, selects, evaluates and reports."""
    from pessimix.commands.new_card import add_task, example_card
    from pessimix.installation import project_files, requirement

    folder = folder.resolve()
    if folder.is_file() or (folder.exists() and any(path.name != ".git" for path in folder.iterdir())):
        raise PessimixError(f"{folder} is not an empty folder. Name a new one.")
    if any((train, text, label)) and not all((train, text, label)):
        raise PessimixError("--train, --text and --label go together. Give all three, or none for the demo.")

    # Built aside and then moved in, so that a mistake in the user's file leaves nothing behind.
    with tempfile.TemporaryDirectory() as scratch:
        project, source = Path(scratch), project_files()
        for path in (path for pattern in PROJECT_FILES for path in source.glob(pattern)):
            (project / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, project / path.relative_to(source))
        # The pip that comes with Python 3.11 refuses a git URL that has no host.
        pinned = requirement().replace("+file:///", "+file://localhost/")
        (project / "requirements.txt").write_text(f"{pinned}\n", encoding="utf-8")
        params = (source / "presets/demo.yaml").read_text(encoding="utf-8")
        if train and text and label:
            with options.naming_flags(label=label):
                task = add_task(project, train, text, label, reading)
            params = (source / "presets/starter.yaml").read_text(encoding="utf-8")
            params = re.sub(r"(?m)^tasks: \[.*?\]", f'tasks: ["{task}"]', params)
        else:
            (project / "data/tasks/example.yaml").write_text(example_card(), encoding="utf-8")
        (project / "params.yaml").write_text(params, encoding="utf-8")
        folder.mkdir(parents=True, exist_ok=True)
        for path in project.iterdir():
            shutil.move(path, folder)
    # DVC looks for the repository beside its own folder.
    subprocess.run(["git", "init", "--quiet", str(folder)], check=True)
    print(f"Wrote a project in {folder}. Run `dvc repro` there, then open reports/report.html.", file=sys.stderr)
