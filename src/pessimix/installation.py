"""Where this installation came from, and the project files that came with it."""

import json
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from pessimix.files import fingerprint

PACKAGE = Path(__file__).parent
CHANGE_NO_RESULT = ("commands", "project_files", "report", "serving", "tracking")  # folders of the package


@cache
def code_fingerprint() -> str:
    """Of all the source that can change a model, its scores or an audit. Work that other code saved is not reused."""
    names = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))
    return fingerprint([(PACKAGE / name).read_text("utf-8") for name in names if name.parts[0] not in CHANGE_NO_RESULT])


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
