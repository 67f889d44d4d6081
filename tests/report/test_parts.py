"""The parts that the pages share, and that each check of a page can fail."""

import pytest
from browsing import LAPTOP, PAPER, PHONE, access_faults, layout_faults, lost_in_print, printed

from pessimix.report.pages import _environment
from pessimix.report.typesetting import isolate_leftward_text


@pytest.fixture
def show(visit, tmp_path):
    def show(body, width=PHONE, context=(), **options):
        source = '{% extends "base.html" %}{% import "parts.html" as parts %}{% block body %}' + body + "{% endblock %}"
        page = isolate_leftward_text(_environment(False).from_string(source).render(dict(context)))
        (tmp_path / "report.html").write_text(page, encoding="utf-8")
        return visit(tmp_path, width, **options)

    return show


def test_each_check_finds_its_fault(show):
    page = show("""<h1>Faults</h1><h3>skipped</h3>
        <table style="width: 2rem; overflow-wrap: anywhere"><tr><td>contradiction</td></tr></table>
        <p id="wide" style="width: 60rem">wide</p>
        <p id="cut" style="width: 2rem; overflow: hidden"><nobr>cut short</nobr></p>
        <p style="color: #888">pale</p><a href="#nowhere">dead</a><input><b style="cursor: pointer">clicked</b>
        <p style="display: none">missing</p>""")
    assert lost_in_print(page)[-1] == "missing"
    faults = "\n".join(layout_faults(page) + access_faults(page))
    expected = ["too wide: <html", 'too wide: <p id="wide', 'too wide: <p id="cut', "broken: contradiction"]
    expected += ["faint: <p", "no name: <input", "mouse only: <b", "skips a level: <h3", "leads to no one place: <a"]
    assert [fault for fault in expected if fault not in faults] == []


FOLDED = """<p class="controls">Search</p><a href="#deep">Go</a><p style="height: 90rem; max-height: 100vh"></p>
    {% call parts.fold("Outer") %}
    {% call parts.fold("Inner", id="deep", class="filtered") %}Found{% endcall %}{% endcall %}
    {% call parts.fold("Cleared", class="lookup") %}Unneeded{% endcall %}"""


@pytest.mark.parametrize("scripts", [True, False])
def test_what_is_folded_or_filtered_is_printed_and_stays_so_on_the_screen(show, scripts):
    page = show(FOLDED, scripts=scripts)
    assert page.get_by_text("Search").is_visible() == scripts
    text = printed(page)
    assert "Outer Inner Found Cleared" in text and "Search" not in text and "Unneeded" not in text
    assert page.locator("details[open]").count() == 0


def test_the_print_command_unfolds_for_a_browser_whose_styles_cannot(show):
    page = show(FOLDED)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details[open] > summary").all_text_contents() == ["Outer", "Inner"]


def test_a_link_opens_its_target_by_keyboard(show):
    page = show(FOLDED)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator("#deep").inner_text().split() == ["Inner", "Found"]
    assert 0 <= page.locator("#deep").bounding_box()["y"] < page.viewport_size["height"]


def test_a_table_stacks_only_where_its_words_would_not_fit(show):
    tables = [(["Class", *["contradiction"] * count], [["entailment", *["85.0"] * count]]) for count in (1, 4, 6, 77)]
    tables.append((["Class", "Rows"], [["balance_not_updated_after_cheque_or_cash_deposit", 7], ["w" * 90, 8]]))
    page = show("{% for each in tables %}{{ parts.table(*each) }}{% endfor %}", context={"tables": tables})
    stacked = "(tables) => tables.map((it) => getComputedStyle(it).display == 'block')"
    for width, media, fitting in (PHONE, "screen", 1), (PAPER, "print", 2), (LAPTOP, "screen", 2):
        page.set_viewport_size({"width": width, "height": 844})
        page.emulate_media(media=media)
        assert page.eval_on_selector_all("table", stacked)[:4] == [False] * fitting + [True] * (4 - fitting)
        assert layout_faults(page) == []
    assert page.get_by_role("cell", name="balance").inner_html().startswith("balance_<wbr>not_<wbr>updated_<wbr>")


@pytest.mark.parametrize("name", ["“رسالة 7 مزعجة”", "בית ספר", "“a\u202eb”", "a\u202eb"])
def test_a_name_that_reads_leftwards_leaves_the_figures_after_it_in_order(show, name):
    page = show("<p>{{ name }}: <b>85</b> → <b>77</b></p>", context={"name": name})
    first, second = (each.bounding_box()["x"] for each in page.locator("b").all())
    assert first < second and name in page.locator("p").text_content()


def test_a_note_sets_an_argument_as_code_and_the_rest_as_text(show):
    page = show("{{ parts.note('For “<b>”, raise `max_requests`.') }}")
    assert page.locator(".note").inner_html() == "For “&lt;b&gt;”, raise <code>max_requests</code>."
