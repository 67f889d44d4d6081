"""Where this installation came from, and the project files that came with it."""

import json
from importlib.metadata import distribution
from pathlib import Path

PACKAGE = Path(__file__).parent


def requirement() -> str:
    """A line for requirements.txt that installs this same Pessimix."""
    installed = distribution("pessimix")
    origin = json.loads(installed.read_text("direct_url.json") or "null")
    if origin is None:
        return f"pessimix=={installed.version}"
    if vcs := origin.get("vcs_info"):
        return f"pessimix @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"pessimix @ {origin['url']}"


def is_local() -> bool:
    """Whether `requirement` names a folder or a wheel on this machine."""
    return "file://" in requirement()


def dependencies() -> list[str]:
    """What installing Pessimix brings, less its extras."""
    return [line for line in distribution("pessimix").requires or [] if "extra ==" not in line]


def project_files() -> Path:
    """The repository's own pipeline: copied into the wheel when it is built, or in place in a checkout."""
    packaged = PACKAGE / "project_files"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]
