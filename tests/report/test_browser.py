"""What holds for each of the four pages in Chromium: on a phone, on paper, by keyboard, and with awkward names."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from browsing import PAPER, PHONE, access_faults, layout_faults, lost_in_print
from reported import scores, task_results
from simulated import FILLERS

import pessimix
from pessimix.report.build import write_report

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")

MARKUP = "</script><img src=x onerror=boom()>"
ADDRESS = "https://example.org/" + "w" * 90
SOURCES = [ADDRESS, "בית ספר"]
CLASSES = ["contradiction", "balance_not_updated_after_cheque_or_cash_deposit", "رسالة مزعجة", MARKUP]
TASKS = {
    "two classes, single texts": ([CLASSES[0], MARKUP], ["text"]),
    "77 classes, pairs": ([*CLASSES, *(f"intent_{number}" for number in range(73))], ["premise", "hypothesis"]),
}


def table(labels, columns, seed, skew):
    """Synthetic rows. Each names its class, and `skew` is how far "planted" and the source go with the first two."""
    generator, count = np.random.default_rng(seed), 450
    gold = np.where(np.arange(count) % 3, generator.integers(2, size=count), np.arange(count) // 3 % len(labels))
    planted, source = ((gold == side) ^ (generator.random(count) > skew) for side in (1, 0))
    voices, rows = [["the", "film", "is", ADDRESS], ["cat", "was", "שלום", MARKUP]], []
    for row in range(count):
        words = [*generator.choice([*voices[int(source[row])], *FILLERS], 8), f"class{gold[row]}"]
        rows.append([" ".join(words + ["planted"] * int(planted[row])), f"{MARKUP} {row}"][: len(columns)])
    return pd.DataFrame(rows, columns=columns).assign(label=np.array(labels)[gold], source=np.where(source, *SOURCES))


def model(labels, misled_by, answer):
    def answers(rows):
        texts = [row if isinstance(row, str) else " ".join(row) for row in rows]
        named = [int(max(re.findall(r"class(\d+)", text), default=0)) for text in texts]
        chosen = [answer if misled_by in text else own for text, own in zip(texts, named, strict=True)]
        return 0.9 * np.eye(len(labels))[chosen] + 0.1 / len(labels)

    return answers


@pytest.fixture(scope="module", params=TASKS)
def folder(request, tmp_path_factory, encoder_folder):
    """With a folder for each page."""
    folder, (labels, columns) = tmp_path_factory.mktemp("pages"), TASKS[request.param]
    iid, ood = table(labels, columns, 0, 0.9), table(labels, columns, 1, 0.5)
    before, after = model(labels, "planted", 1), model(labels, "cat", 0)
    shared, cues = {"text": columns, "label": "label"}, {MARKUP: ["planted"], "source": {"column": "source"}}
    scanned = pessimix.scan(iid, encoder=encoder_folder, **shared)
    audited = pessimix.audit(before, iid=iid, ood=ood, cues=cues, labels=labels, probed=2, scan_rows=0, **shared)
    compared = pessimix.compare(before, after, ood, cues={MARKUP: ["planted"]}, group="source", labels=labels, **shared)
    assert scanned.suspects and audited.shortcuts and compared.regressions
    for name, result in {"scan": scanned, "audit": audited, "comparison": compared}.items():
        result.write(folder / name)
    some = labels[:10]  # enough to stack the report's own tables, and far quicker to evaluate
    task = task_results("jtt", more=["jtt"], score=partial(scores, classes=len(some)), seeds=[0], labels=some)
    write_report([replace(task, audits={"later": audited}, scan=scanned)], folder / "report", True, 10)
    return folder


@pytest.fixture(params=["scan", "audit", "comparison", "report"])
def written(request, folder):
    return folder / request.param


def test_on_a_phone_it_leads_with_its_verdict_and_can_be_read_and_used(visit, written):
    page = visit(written, PHONE)
    verdict = page.locator("header .answer").first.bounding_box()
    assert verdict["y"] + verdict["height"] < page.viewport_size["height"]
    assert layout_faults(page) + access_faults(page) == []
    assert MARKUP in page.locator("main").text_content() and not page.locator("[onerror]").count()
    files = page.eval_on_selector_all("a:not([href^='#'])", "(links) => links.map((a) => a.getAttribute('href'))")
    assert [name for name in files if not (written / name).exists()] == []


def test_printed_with_no_scripts_it_loses_nothing(visit, written):
    page = visit(written, PAPER, "print", scripts=False)
    assert lost_in_print(page) + layout_faults(page) == []
