"""A comparison's summary and page, in Chromium: for single texts with two classes, pairs with three, and labels."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from browsing import PHONE, layout_faults, printed
from scipy.special import expit, softmax

import pessimix

NUMBERS = np.arange(1200)
TOWN = np.where(NUMBERS % 100 < 16, np.char.add("town ", (NUMBERS % 100 // 4).astype(str)), "city")
THREE = ["entailment", "neutral", "contradiction"]


def by_number(scores):
    return lambda rows: scores[[int(re.search(r"\d+", str(row))[0]) for row in rows]]


def two_classes():
    """Four small towns lose most points, and the harmless rows lose most rows."""
    toxic, noise = NUMBERS % 2 == 1, np.random.default_rng(0).normal(size=1200)
    table = pd.DataFrame(
        {"text": [f"row {n}" for n in NUMBERS], "label": np.where(toxic, "toxic", "fine"), "town": TOWN}
    )
    before = np.where(toxic, 2, -1.5) + noise
    after = np.where(TOWN == "city", before + 1, before - np.where(toxic, 2.6 + NUMBERS % 100 // 4 * 0.15, 0))
    models = (by_number(expit(np.outer(odds, [-1, 1]))) for odds in (before, after))
    return pessimix.compare(*models, table, text="text", labels=["fine", "toxic"], positive="toxic", group="town")


def pairs():
    gold, held = NUMBERS % 3, NUMBERS % 4 == 0
    table = pd.DataFrame({"premise": [f"row {n}" for n in NUMBERS], "label": np.take(THREE, gold)})
    table["hypothesis"] = np.where(held, "it is never so", "it is so")
    before = 2 * np.eye(3)[gold] + np.random.default_rng(0).normal(size=(1200, 3))
    models = (by_number(softmax(logits, axis=1)) for logits in (before, before - 3 * np.outer(held, [0, 0, 1])))
    cues = {"negation": {"words": ["never"], "in": "hypothesis"}}
    return pessimix.compare(*models, table, text=["premise", "hypothesis"], labels=THREE, cues=cues)


def several_labels():
    marks, names = np.column_stack([NUMBERS % n == 0 for n in (3, 5, 7)]), ["insult", "spam", "identity_attack"]
    table = pd.DataFrame(1 * marks, columns=names).assign(text=[f"row {n}" for n in NUMBERS])
    before = np.where(marks, 2, -3) + np.random.default_rng(0).normal(size=marks.shape)
    models = (by_number(expit(odds)) for odds in (before, before - [0, 0, 2]))
    return pessimix.compare(*models, table, text="text", label=names, labels=names)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    found = {
        make.__name__: (make(), tmp_path_factory.mktemp("compared")) for make in (two_classes, pairs, several_labels)
    }
    for comparison, folder in found.values():
        comparison.write(folder)
    return found


EACH = pytest.mark.parametrize("case", ["two_classes", "pairs", "several_labels"])


def test_the_summary_has_the_largest_loss_first_and_the_loss_of_most_rows_too(visit, written):
    found, folder = written["two_classes"]
    page, frame = visit(folder, PHONE), found.to_frame().set_index("slice")
    worst, fine = frame.loc[(frame["after"] - frame["before"]).idxmin()], frame.loc["“fine” rows where town is “city”"]
    for text in (page.locator("header").inner_text(), repr(found)):
        text = " ".join(text.split())
        assert f"Do not ship yet. More missed cases: it catches {worst['after']:.0%} of the {worst.name}" in text
        assert f"More false alarms: it flags {1 - fine['after']:.0%} of the {fine.name} as “toxic”" in text
        assert re.search(r"At equal recall, with both set to catch \d+% of the “toxic” rows, false alarms go", text)


@EACH
def test_each_loss_leads_to_its_own_rows_and_has_one_value(visit, written, case):
    page, folder = visit(written[case][1], PHONE), written[case][1]
    changed = list(map(json.loads, (folder / "changed.jsonl").read_text().splitlines()))
    assert page.locator(".answer").bounding_box()["y"] < 200 and layout_faults(page) == []
    lines = [" ".join(line.split()) for line in page.locator(".slice").all_inner_texts()]
    links = page.get_by_role("link", name="See the rows").all()
    assert links
    for link in links:
        sentence = link.locator("..").inner_text()
        now, name, was, count = re.search(
            r"(\S+%) of (?:the )?(.+?)(?: as “\w+”)?, \w+ from (\S+%) \((.+?) rows", sentence
        ).groups()
        assert any(f"({count})" in line and f"{was} → {now}" in line for line in lines)
        section, own = page.locator(link.get_attribute("href")), [row for row in changed if name in row["slices"]]
        text = section.inner_text()
        moved = [sum(row["outcome"] == outcome for row in own) for outcome in ("now wrong", "now right")]
        assert "{} went from right to wrong, and {} from".format(*moved) in text
        quoted = set(map(int, re.findall(r"Row (\d+) is", text)))
        assert quoted and quoted <= {row["row"] for row in own}
    links[0].click()
    assert 0 <= page.locator("#rows-1").bounding_box()["y"] < 844


def test_changed_rows_name_their_slices_and_groups(written):
    changed = written["two_classes"][0].changed
    assert changed["groups"].tolist() == [{"town": town} for town in TOWN[changed["row"]]]
    for row in changed.itertuples():
        place = f"rows where town is “{TOWN[row.row]}”"
        assert row.slices == ["all rows", f"“{row.label}” rows", place, f"“{row.label}” {place}"]


def test_figures_have_their_right_names(visit, written):
    lines = [" ".join(line.split()) for line in visit(written["two_classes"][1]).locator(".slice").all_inner_texts()]
    assert [re.search(r"accuracy|recall|false alarms", line)[0] for line in lines[1:4]] == [
        "accuracy",
        "false alarms",
        "recall",
    ]
    page = visit(written["pairs"][1])
    assert "false alarms" not in page.locator("main").inner_text().lower()
    assert (
        page.locator("#rows-1 mark").first.inner_text() == "never"
        and "hypothesis:" in page.locator("#rows-1").inner_text()
    )
    labels = visit(written["several_labels"][1]).locator("#labels ~ .table").first.locator("td:first-child")
    assert labels.count() == 3 and labels.first.inner_text().startswith("identity_attack")


@EACH
def test_paper_has_the_findings_and_their_rows(visit, written, case):
    page = visit(written[case][1])
    wanted = page.locator("header li, .answer, .excerpt p").all_inner_texts()
    wanted = [line.replace("See the rows", "") for line in wanted]
    text = printed(page).replace(" ", "")
    assert len(wanted) > 10 and [line for line in wanted if "".join(line.split()) not in text] == []
