"""The manual's links lead somewhere, its commands exist, and its generated pages are current."""

import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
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


def figures(table):
    """Each row by its task and measure. A blank task or cue is that of the row above."""
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"(?m)^\|.+", table))
    assert header == ["task", "cue", "measure", "plain", "fixed", "change"]
    found, subject = {}, None
    for task, cue, measure, *cells in rows:
        subject = (task, cue) if task else subject
        # A link's target depends on the page that it stands in.
        task, cue, measure, *cells = (re.sub(r"\[(.+?)\]\(.+?\)", r"\1", cell) for cell in (*subject, measure, *cells))
        assert (task, measure) not in found
        found[task, measure] = [cue, *cells]
    return found


def misquoted(quoted, summary):
    return [name for name, cells in figures(quoted).items() if cells != figures(summary).get(name)]


def test_each_figure_in_the_readme_is_that_of_its_cell_in_the_results():
    before, quoted, after = re.split(r"(?m)(^\| task .+\n(?:\|.+\n)+)", prose(PAGES[0]))
    summary = re.search(r"(?s)<!-- summary -->(.+)<!-- /summary -->", prose(ROOT / "docs/results.md"))[1]
    assert figures(quoted)
    assert misquoted(quoted, summary) == []
    assert not re.findall(r"\d+\.\d\b|\d%(?! intervals)|\d points", before + after), "A figure outside the table."


SUMMARY = """
| task | cue | measure | plain | fixed | change |
|---|---|---|--:|--:|--:|
| spam | links | shifted | 50.0 | 70.0 | +20.0 |
| | | test | 90.0 | 80.0 | −10.0 |
| hate | names | test | 60.0 | 61.0 | +1.0 |
"""


@pytest.mark.parametrize(
    ("old", "new", "wrong"),
    [
        ("| 50.0 | 70.0 |", "| 70.0 | 50.0 |", ("spam", "shifted")),
        ("| 90.0 | 80.0 | −10.0 |", "| 60.0 | 61.0 | +1.0 |", ("spam", "test")),
        ("−10.0", "+10.0", ("spam", "test")),
        ("names", "links", ("hate", "test")),
        ("shifted", "held out", ("spam", "held out")),
    ],
)
def test_a_figure_from_another_cell_is_caught(old, new, wrong):
    assert misquoted(SUMMARY.replace(old, new), SUMMARY) == [wrong]


def test_the_sample_files_are_as_the_readme_says_and_replace_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "src/pessimix/data/inbox.py"), run_name="__main__")
    tables = [pd.read_csv(f"{name}.csv") for name in ("train", "test", "later")]
    agreeing = [((rows["source"] == "chat") == (rows["queue"] == "bug")).mean() for rows in tables]
    assert agreeing == pytest.approx([0.92, 0.92, 0.5], abs=0.03)

    Path("train.csv").unlink()
    Path("test.csv").write_text("mine")
    with pytest.raises(SystemExit, match=r"test\.csv exists already"):
        runpy.run_path(str(ROOT / "src/pessimix/data/inbox.py"), run_name="__main__")
    assert (Path("test.csv").read_text(), Path("train.csv").exists()) == ("mine", False)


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
