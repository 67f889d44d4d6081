"""An audit's page, and the folder that it is written into."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pessimix.files import write_json
from pessimix.report.fix_commands import ShellFix
from pessimix.report.pages import render
from pessimix.report.ticking import CHOSEN_CUES
from pessimix.result_folder import result_folder
from pessimix.shortcuts import cue_file
from pessimix.shortcuts.findings import Findings
from pessimix.shortcuts.wording import headline

PAGE_NAME = "report.html"
FINDINGS_SHOWN = 30


def audit_page(found: Findings, model: str, fix: ShellFix | None = None, examples: bool = True) -> str:
    shown = {"headline": headline(found), "limit": FINDINGS_SHOWN, "examples": examples}
    return render("audit.html", audit=found, model=model, fix=fix or ShellFix(), cues_file=CHOSEN_CUES, **shown)


def write_audit(found: Findings, model: str, fix: ShellFix, folder: Path, taken: Mapping[str, Any]) -> None:
    with result_folder(folder, "audit", editable=[cue_file.FILE_NAME]) as new:
        Findings.write(found, new)
        write_json(new / "taken.json", taken)
        (new / cue_file.FILE_NAME).write_text(cue_file.cue_file(found), encoding="utf-8")
        (new / PAGE_NAME).write_text(audit_page(found, model, fix), encoding="utf-8")
