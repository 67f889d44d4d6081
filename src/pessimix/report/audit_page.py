"""An audit's page, and the folder that it may be written into."""

from pathlib import Path

from pessimix.errors import PessimixError
from pessimix.report.fix_commands import ShellFix, as_typed
from pessimix.report.pages import render
from pessimix.shortcuts import cache, cue_file
from pessimix.shortcuts.findings import KINDS, Findings
from pessimix.shortcuts.wording import headline

PAGE_NAME = "report.html"
RESULTS = {PAGE_NAME, "summary.json", "examples.json", cue_file.FILE_NAME, *(f"{kind}.json" for kind in KINDS)}
PATTERNS_SHOWN = 30


def audit_page(
    found: Findings, model: str, fix: ShellFix | None = None, folder: str = "audit", examples: bool = True
) -> str:
    shown = {"headline": headline(found), "limit": PATTERNS_SHOWN, "examples": examples}
    return render("audit.html", audit=found, model=model, fix=fix or ShellFix(), folder=folder, **shown)


def write_audit_page(found: Findings, model: str, fix: ShellFix, folder: Path) -> None:
    (folder / PAGE_NAME).write_text(audit_page(found, model, fix, as_typed(folder)), encoding="utf-8")


def require_audit_folder(folder: Path) -> None:
    """Refuse a folder in which an audit could overwrite someone else's file."""
    if folder.exists() and not folder.is_dir():
        raise PessimixError(f"{folder} is a file. Name a folder.")
    names = {path.name for path in folder.glob("*")} - {".DS_Store"}
    is_audit = (folder / cache.FOLDER_NAME / cache.FILE_NAME).is_file() or names >= {
        PAGE_NAME,
        "summary.json",
        "patterns.json",
        "examples.json",
    }
    if others := sorted(names - RESULTS - {cache.FOLDER_NAME} if is_audit else names):
        raise PessimixError(f"{folder} holds {others[0]}, which is not an audit's. Name a new folder.")
