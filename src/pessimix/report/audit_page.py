"""The page that `pessimix audit` writes."""

from pathlib import Path

from pessimix.report.pages import render
from pessimix.shortcuts.findings import Audit

PAGE_NAME = "report.html"
PATTERNS_SHOWN = 30


def write_audit_page(audit: Audit, model: str, folder: Path, examples: bool = True) -> None:
    page = render("audit.html", audit=audit, model=model, limit=PATTERNS_SHOWN, examples=examples)
    (folder / PAGE_NAME).write_text(page, encoding="utf-8")
