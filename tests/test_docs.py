"""The manual's links lead somewhere, its commands exist, and its generated pages are current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer

from pessimix.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def links(page):
    """Each as a file and an anchor."""
    targets = (target.partition("#") for target in re.findall(r"\]\((?!https://)(.+?)\)", prose(page)))
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in targets]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_each_link_leads_to_a_file_and_a_heading(page):
    assert [(path, at) for path, at in links(page) if not path.exists() or (at and at not in anchors(path))] == []


def test_the_readme_links_every_page_and_the_source_names_no_other():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}
    for pattern in ("src/**/*.py", "presets/*", "data/tasks/*"):
        named = {name for path in ROOT.glob(pattern) for name in re.findall(r"docs/\S+\.md", path.read_text("utf-8"))}
        assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "glossary.md"], ids=lambda page: page.name)
def test_the_glossary_is_linked_by_the_first_paragraph_that_has_a_term_of_the_papers(page):
    for paragraph in prose(page).split("\n\n"):
        if "glossary.md" in paragraph:
            break
        assert not re.findall(r"\b(?:MoS|ERM|argmin|budgeted|router|experts?|L_aux|K|α|poster)\b", paragraph), paragraph


def test_each_figure_in_the_readme_is_one_of_the_results():
    headlines = prose(PAGES[0]).partition("## What has been measured")[2].partition("\n## ")[0]
    figures = set(re.findall(r"\d+\.\d", headlines))
    assert figures
    assert figures <= set(re.findall(r"(\d+\.\d) \(", (ROOT / "docs/results.md").read_text("utf-8")))


@each_page
def test_each_command_has_the_flags_that_it_is_shown_with(page):
    commands = typer.main.get_command(app).commands
    for line in re.findall(r"(?m)^pessimix (.+)", page.read_text("utf-8")):
        name, *arguments = shlex.split(line, comments=True)
        flags = {flag for each in commands[name].params for flag in each.opts}
        assert {word for word in arguments if word.startswith("--")} <= flags, line


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "scripts/generate_docs.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "Run `make docs`."
