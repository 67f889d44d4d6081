"""An audit's page, and the folder that it is written into."""

from pathlib import Path

from pessimix.report.fix_commands import ShellFix, as_typed
from pessimix.report.pages import render
from pessimix.result_folder import result_folder
from pessimix.shortcuts import cue_file
from pessimix.shortcuts.findings import Findings
from pessimix.shortcuts.wording import headline

PAGE_NAME = "report.html"
FINDINGS_SHOWN = 30


def audit_page(
    found: Findings, model: str, fix: ShellFix | None = None, folder: str = "audit", examples: bool = True
) -> str:
    shown = {"headline": headline(found), "limit": FINDINGS_SHOWN, "examples": examples}
    return render("audit.html", audit=found, model=model, fix=fix or ShellFix(), folder=folder, **shown)


def write_audit(found: Findings, model: str, fix: ShellFix, folder: Path) -> None:
    with result_folder(folder, "audit", editable=[cue_file.FILE_NAME]) as new:
        Findings.write(found, new)
        (new / cue_file.FILE_NAME).write_text(cue_file.cue_file(found), encoding="utf-8")
        (new / PAGE_NAME).write_text(audit_page(found, model, fix, as_typed(folder)), encoding="utf-8")
