"""Bringing an older project's generated files up to date, with nothing of the user's lost."""

import hashlib
import re
import shutil
from itertools import count
from pathlib import Path

from pessimix.config.completing import with_every_key
from pessimix.errors import PessimixError
from pessimix.files import link_tree, read_json
from pessimix.pipeline.project_files import generated_files

ASIDE = "before-upgrade"
# The start of the SHA-256 of each file, as each release wrote it. One that has another is taken for the user's.
RELEASED = Path(__file__).with_name("released_files.json")
HER_SETTINGS = (".dvc/config", "data/tasks/", "presets/")  # these stay in place once she has edited them
OPTIONAL = (".github/", "data/tasks/", "presets/")  # these stay deleted
DERIVED = ("stamps", "data/encoded")  # what only the older stages read


def upgrade(project: Path) -> list[str]:
    """Returns what the user should know of it. Stopped midway, it can be run again."""
    if not all((project / name).is_file() for name in ("dvc.yaml", "params.yaml")):
        raise PessimixError(f"{project} lacks dvc.yaml or params.yaml. Name a folder that `pessimix init` wrote.")
    texts, edited = _plan(project)
    aside = next(folder for number in count(1) if not (folder := project / ASIDE / str(number)).exists())
    notes = [f"Your {name} is now {(aside / name).relative_to(project)}. Make its edits again." for name in edited]
    for name in edited:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(project / name, aside / name)
    if "dvc.yaml" in texts and (project / "models").is_dir():
        link_tree(project / "models", aside / "models")
        notes.append(f"The next `dvc repro` trains again. Today's models are kept in {aside.relative_to(project)}.")
    if "dvc.yaml" in texts and (project / "dvc.lock").exists():
        aside.mkdir(parents=True, exist_ok=True)
        shutil.move(project / "dvc.lock", aside)
    for name, text in texts.items():
        _write(project / name, text)
    for name in DERIVED if "dvc.yaml" in texts else ():
        shutil.rmtree(project / name, ignore_errors=True)
    if "params.yaml" in texts:
        notes.append("params.yaml has gained the keys that it lacked, with their defaults.")
    if "requirements.txt" in texts:
        notes.append("requirements.txt now names this Pessimix.")
    return notes


def _plan(project: Path) -> tuple[dict[str, str | None], list[str]]:
    """Each file's new text, or None to delete it, and those of them that hold edits of hers."""
    generated, released = generated_files(), read_json(RELEASED)
    texts: dict[str, str | None] = {"params.yaml": with_every_key(project / "params.yaml")}
    edited = []
    for name in sorted(generated.keys() | released.keys()):
        new, old = generated.get(name), _read(project / name)
        if old is None:
            texts[name] = None if name.startswith(OPTIONAL) else new
        elif new and name.endswith("ignore"):  # without her lines, git might take in private data
            texts[name] = _with_lines(old, new.splitlines())
        elif new and name == "requirements.txt":
            texts[name] = _with_requirements(old, new)
        elif _digest(old) in (*released.get(name, ()), _digest(new or "")):
            texts[name] = new
        elif not name.startswith(HER_SETTINGS):
            texts[name] = new
            edited.append(name)
    return {name: text for name, text in texts.items() if text != _read(project / name)}, edited


def _with_requirements(old: str, new: str) -> str:
    """Her other packages stay, and so does her own pin of MLflow."""
    ours, mlflow = new.splitlines()
    lines = [ours if re.match(r"(?i)pessimix(?![\w.-])", line) else line for line in old.splitlines()]
    has_mlflow = any(re.match(r"(?i)mlflow(?![\w.-])", line) for line in lines)
    # A line with no name, such as a folder or a URL, may be Pessimix's. It is hers to judge.
    has_pessimix = any("pessimix" in line.partition("#")[0].lower() for line in lines)
    return _with_lines("\n".join(lines) + "\n", [ours] * (not has_pessimix) + [mlflow] * (not has_mlflow))


def _with_lines(text: str, lines: list[str]) -> str:
    lacking = [line for line in lines if line not in text.splitlines()]
    return "\n".join([text.removesuffix("\n"), *lacking, ""]) if lacking else text


def _digest(text: str) -> str:
    """The same whatever line ends her checkout has."""
    return hashlib.sha256(text.replace("\r\n", "\n").encode(errors="surrogateescape")).hexdigest()[:12]


def _read(path: Path) -> str | None:
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else None


def _write(path: Path, text: str | None) -> None:
    """In one move, so that a full disk cuts no file short."""
    if text is None:
        path.unlink()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.resolve().with_name(f".partial-{path.name}")
    draft.write_bytes(text.encode(errors="surrogateescape"))
    draft.replace(path.resolve())
