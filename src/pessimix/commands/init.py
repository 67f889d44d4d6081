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
from pessimix.names import one_label


@with_read_flags
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder, or with --upgrade a project.")],
    train: Annotated[
        str | None, Option(metavar="FILE", help="Your labelled rows. Default: the synthetic demo.")
    ] = None,
    text: Annotated[list[str] | None, Option(metavar="COL", help="The text column. Give it twice for pairs.")] = None,
    label: Annotated[list[str] | None, Option(metavar="COL", help="The label column.")] = None,
    upgrade: Annotated[
        bool, Option("--upgrade", help="Rewrite an older project's pipeline. Your edits to it are set aside.")
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Write a DVC project that trains, selects, evaluates and reports."""
    from pessimix.commands.new_card import add_task, example_card
    from pessimix.pipeline import upgrading
    from pessimix.pipeline.project_files import generated_files
    from pessimix.tracking.project import write_project_id

    folder = folder.resolve()
    if upgrade:
        if any((train, text, label)):
            raise PessimixError("--upgrade adds no task. Leave out --train, --text and --label.")
        notes = upgrading.upgrade(folder)
        write_project_id(folder)
        print(f"The project in {folder} is up to date.", *notes, sep="\n", file=sys.stderr)
        return
    if folder.is_file() or (folder.exists() and any(path.name != ".git" for path in folder.iterdir())):
        raise PessimixError(f"{folder} is not an empty folder. Name a new one, or give --upgrade for a project.")
    if any((train, text, label)) and not all((train, text, label)):
        raise PessimixError("--train, --text and --label go together. Give all three, or none for the demo.")

    # Built aside and then moved in, so that a mistake in the user's file leaves nothing behind.
    with tempfile.TemporaryDirectory() as scratch:
        project, files = Path(scratch), generated_files()
        for name, content in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(content, encoding="utf-8")
        write_project_id(project)
        params = files["presets/demo.yaml"]
        if train and text and label:
            with options.naming_flags(label=one_label(label)):
                task = add_task(project, train, text, label[0], reading)
            params = re.sub(r"(?m)^tasks: \[.*?\]", f'tasks: ["{task}"]', files["presets/starter.yaml"])
        else:
            (project / "data/tasks/example.yaml").write_text(example_card(), encoding="utf-8")
        (project / "params.yaml").write_text(params, encoding="utf-8")
        folder.mkdir(parents=True, exist_ok=True)
        for path in project.iterdir():
            shutil.move(path, folder)
    # DVC looks for the repository beside its own folder.
    subprocess.run(["git", "init", "--quiet", str(folder)], check=True)
    print(f"Wrote a project in {folder}. Run `dvc repro` there, then open reports/report.html.", file=sys.stderr)
