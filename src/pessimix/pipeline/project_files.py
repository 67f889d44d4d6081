"""The files that `pessimix init` writes: this repository's own pipeline."""

from importlib.metadata import version

from pessimix.installation import project_files, requirement

# pyproject.toml puts the same files in the wheel.
PATTERNS = (
    ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore", ".github/workflows/pipeline.yml", "Makefile",
    "dvc.yaml", "data/tasks/*.yaml", "presets/*.yaml", "stages/*.py",
)  # fmt: skip


def generated_files() -> dict[str, str]:
    """Each one's text, by its path in a project."""
    source = project_files()
    paths = sorted(path for pattern in PATTERNS for path in source.glob(pattern))
    files = {path.relative_to(source).as_posix(): path.read_text("utf-8") for path in paths}
    # A project has no copy of the library's source, so its stages depend on the file that names the library's version.
    files["dvc.yaml"] = files["dvc.yaml"].replace("library: src/pessimix", "library: requirements.txt")
    # The pip that comes with Python 3.11 refuses a git URL that has no host.
    pinned = requirement().replace("+file:///", "+file://localhost/")
    # A newer MLflow migrates mlflow.db, and an older one then cannot open it.
    return files | {"requirements.txt": f"{pinned}\nmlflow=={version('mlflow')}\n"}
