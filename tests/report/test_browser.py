"""The three pages in Chromium: search, links, a phone's width and print."""

import shlex
from dataclasses import replace

import pytest
import yaml
from browsing import BROKEN_WORDS, TOO_WIDE, UNSEEN
from reported import task_results
from simulated import LABELS, rows, weighing

import pessimix
from pessimix.report.build import write_report

sync_api = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")

LONG, TRICKY = "w" * 90, "it's $(true) <img src=x>"
STEADY = {"fair": (0.02, 0.4), "harmless": (0.3, 0.3), LONG: (0.1, 0.1)}
PAGES = ["audit", "compare", "pipeline"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("pages"), weighing(fair=5, planted=3)
    iid, ood = rows(1500, 0, STEADY | {"planted": (0.03, 0.3)}), rows(1500, 1, STEADY | {"planted": (0.15, 0.15)})
    shared = {"text": "text", "labels": LABELS}
    found = pessimix.audit(model, iid=iid, ood=ood, cues={TRICKY: ["fair", LONG]}, probed=4, **shared)
    found.write(folder / "audit")
    grouped = ood.assign(source=[LONG, "contradiction"] * 750)
    compared = pessimix.compare(model, weighing(fair=5), grouped, cues=found.shortcuts, group="source", **shared)
    compared.write(folder / "compare")
    write_report([replace(task_results("jtt", more=["jtt"]), audits={"later": found})], folder / "pipeline", True, 10)
    return folder


@pytest.fixture
def visit(browser, folder):
    errors = []

    def visit(name, width=1200, **options):
        page = browser.new_page(viewport={"width": width, "height": 844}, **options)
        page.on("pageerror", errors.append)
        page.on("request", lambda request: request.url.endswith("report.html") or errors.append(request.url))
        page.goto((folder / name / "report.html").as_uri())
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert errors == []


def listed(page):
    return page.locator(".candidates tbody tr:visible td:first-child").all_inner_texts()


@pytest.mark.parametrize("name", ["audit", "pipeline"])
def test_candidates_can_be_searched_and_filtered(visit, name):
    page = visit(name)
    first = listed(page)
    page.get_by_label("Look up a word").fill("FILLER7")
    assert set(listed(page)) - set(first) and all("filler7" in row for row in listed(page))
    page.get_by_label("Verdict").select_option("shortcut")
    assert (listed(page), "No candidate matches" in page.get_by_role("status").inner_text()) == ([], True)
    page.get_by_label("Look up a word").fill("")
    assert listed(page) == ["“planted” → toxic"]
    page.get_by_label("Verdict").select_option("")
    assert listed(page) == first


def test_a_finding_links_to_its_marked_rows(visit):
    page = visit("audit")
    page.evaluate("document.querySelectorAll('.finding').forEach((card) => card.open = false)")
    page.get_by_role("link", name="“planted” → toxic").click()
    card = page.locator(":target")
    sync_api.expect(card.locator("mark").first).to_be_in_viewport()
    assert set(card.locator("mark").all_inner_texts()) == {"planted"}


def test_the_ticked_findings_make_one_cues_file_that_the_command_names(visit):
    page = visit("audit")
    page.get_by_role("row").filter(has_text=TRICKY).get_by_role("checkbox").check()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save").click()
    cues = yaml.safe_load(saved.value.path().read_text())
    assert cues == {TRICKY: {"words": ["fair", LONG]}, "planted": {"words": ["planted"]}}  # a shortcut starts ticked
    fix = shlex.split(page.locator("#next ~ pre").inner_text().splitlines()[0])
    assert fix[:6] == ["pessimix", "fix", "MODEL", "TRAIN", "--cues", saved.value.suggested_filename]


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_to_one_place(visit, name):
    counts = visit(name).evaluate("[...document.links].map((a) => document.querySelectorAll(a.hash).length)")
    assert set(counts) == {1}


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("width", "media"), [(390, "screen"), (800, "screen"), (700, "print")])
def test_nothing_is_cut_off_and_no_word_is_broken_in_a_table(visit, name, width, media):
    page = visit(name, width)
    page.emulate_media(media=media)
    sync_api.expect(page.locator(".answer")).to_be_in_viewport(ratio=1)
    page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
    assert page.evaluate(TOO_WIDE) == []
    assert page.evaluate(BROKEN_WORDS) == []


@pytest.mark.parametrize("name", PAGES)
def test_what_is_folded_is_printed(visit, name):
    page = visit(name, java_script_enabled=False)
    assert page.evaluate(UNSEEN) != []
    page.emulate_media(media="print")
    assert page.evaluate(UNSEEN) == []


def test_the_page_is_readable_without_scripts(visit):
    page = visit("audit", java_script_enabled=False)
    assert not page.get_by_label("Look up a word").is_visible()
    page.get_by_text("The other").click()
    assert any("harmless" in row for row in listed(page))
