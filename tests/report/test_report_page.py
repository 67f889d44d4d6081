"""The pipeline's report in Chromium, for a synthetic fix that takes away a planted word and leaves a second."""

import re
from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from browsing import PAPER, PHONE, layout_faults, printed
from fixed import FixedPredictor
from reported import task_results

import pessimix
from pessimix.config.cues import named_cues
from pessimix.cues.texts import Texts
from pessimix.data.label_map import LabelMap
from pessimix.evaluation.against_plain import PlainYardstick
from pessimix.evaluation.gold_set import GoldSet
from pessimix.evaluation.recommending import Choice, Recommendation
from pessimix.evaluation.seeds import SeedTable
from pessimix.evaluation.subsets import divide
from pessimix.model.predictions import Predictions
from pessimix.report.build import write_report
from pessimix.report.changed_rows import changed_rows
from pessimix.report.results import Fix

sync_api = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")

CUES, FIXED = {"planted": ["planted"]}, Choice("fixed", "mixture")
SHAPES = {"two": (["harmless", "toxic"], ["text"]), "more": (["neutral", "entailment", "contradiction"], ["a", "b"])}
# How MLflow 3 shows an HTML artifact.
IN_A_FRAME = """(html) => {
    document.body.replaceChildren(Object.assign(document.createElement("iframe"), {
        sandbox: "allow-scripts", width: 900, height: 500,
        src: URL.createObjectURL(new Blob([html], {type: "text/html"})),
    }));
}"""


def rows(labels, columns, seed, is_linked):
    """Both words go with the last label, where they are linked. A row's id says how clear it is, and of what."""
    random, count = np.random.default_rng(seed), 900
    gold = random.integers(len(labels), size=count)
    rate = np.where(gold == len(labels) - 1, 0.6, 0.06) if is_linked else 0.3
    held = (random.random((2, count)) < rate).astype(int)
    texts = [
        f"id{seed}x{row}x{gold[row]}" + " planted" * held[0, row] + " leftover" * held[1, row] for row in range(count)
    ]
    return pd.DataFrame(dict.fromkeys(columns[:-1], "a premise") | {columns[-1]: texts, "label": np.take(labels, gold)})


def logits(texts, classes, leans_on):
    found = np.zeros((len(texts), classes))
    for place, text in enumerate(texts):
        seed, row, gold = map(int, re.search(r"id(\d+)x(\d+)x(\d)", text).groups()) if "id" in text else (0, 0, 0)
        found[place] = np.random.default_rng([seed, row]).normal(size=classes) + 1.5 * (np.arange(classes) == gold)
        found[place, -1] += sum(weight * (word in text) for word, weight in leans_on.items())
    return found


@pytest.fixture(scope="module", params=SHAPES)
def report(request, tmp_path_factory):
    labels, columns = SHAPES[request.param]
    tables = {"test": rows(labels, columns, 1, True), "later": rows(labels, columns, 2, False)}
    tables["dev"], same = tables["test"], {label: label for label in labels}
    leanings = {"fixed": {"leftover": 1.5}} | {
        name: {"planted": 4, "leftover": 1.5} for name in ("erm", "mos", "ablation")
    }
    scores = {
        (model, name): logits(table[columns[-1]], len(labels), leanings[model])
        for model in ("erm", "fixed")
        for name, table in tables.items()
    }

    def answers(model, _, name):
        experts = (
            torch.tensor(scores["fixed" if model == "fixed" else "erm", name])
            .log_softmax(-1)[:, None]
            .expand(-1, 2, -1)
        )
        return FixedPredictor(Predictions(experts, torch.zeros(experts.shape[:2]).log_softmax(-1))).by_rule

    def audit(model):
        def function(given):
            found = np.exp(
                logits([row if isinstance(row, str) else row[-1] for row in given], len(labels), leanings[model])
            )
            return found / found.sum(1, keepdims=True)

        sets = {"iid": tables["test"], "ood": tables["later"], "cues": CUES if model == "fixed" else None}
        found = pessimix.audit(function, labels=labels, text=columns, probe_rows=0, scan_rows=0, **sets)
        found.summary = replace(found.summary, rule="mixture", iid=replace(found.summary.iid, name="test"))
        return {"later": found}

    gold = {name: pd.Index(labels).get_indexer(table["label"]) for name, table in tables.items()}
    table = SeedTable({name: GoldSet(LabelMap(labels, labels, same), gold[name]) for name in tables}, [0], answers)
    titles = {"test": "In distribution", "later": "Later"}
    texts = {name: Texts([tables[name][column].tolist() for column in columns]) for name in titles}
    yardstick = PlainYardstick(table, texts, titles, cues := named_cues(CUES, columns, texts["test"]), tolerance=2)
    found, paired = yardstick.against(FIXED, {"planted": labels[-1]}), yardstick.paired(FIXED)
    task = task_results(seeds=[0])
    task = replace(
        task,
        iid=replace(task.iid, text_columns=columns),
        ood=replace(task.ood, sets={"later": replace(task.ood.sets["later"], title="Later")}),
        evaluation=table.run(list(leanings))
        | {"recommendation": asdict(Recommendation(*FIXED, "card"))}
        | {"against_plain": dict.fromkeys(("recommended", "exported", "fixed"), asdict(found))},
        audits=audit("mos"),
        fix=Fix(
            "models/f",
            {"cues": [{"name": "planted"}], "summary": [], "remedy": "subtract"},
            ["planted"],
            audit("fixed"),
        ),
        changed=changed_rows(found.comparison, paired, divide({it.name: (it.texts, {}) for it in paired}, cues)),
        cues=cues,
    )
    write_report([task], folder := tmp_path_factory.mktemp("report"), examples=True, patterns=10)
    right = {key: each.argmax(1) == gold[key[1]] for key, each in scores.items()}
    return SimpleNamespace(folder=folder, task=task, label=labels[-1], tables=tables, right=right, text=columns[-1])


def under(page, title):
    return page.locator(f"header h2:text-is('{title}') ~ ul").first.locator("li")


def losses(report, with_cue):
    """For each set, the last class's recall before and after, the largest loss first."""
    found = []
    for name in ("test", "later"):
        table = report.tables[name]
        rows = (table["label"] == report.label) & (table[report.text].str.contains("planted") | (not with_cue))
        found.append((name, *(report.right[model, name][rows].mean() for model in ("erm", "fixed"))))
    return sorted(found, key=lambda each: each[2] - each[1])


def test_the_summary_leads_with_the_largest_loss_and_on_to_its_rows(visit, report):
    page = visit(report.folder, PHONE)
    name, before, after = losses(report, with_cue=True)[0]
    first = page.locator("header li").first
    sync_api.expect(first).to_be_in_viewport(ratio=1)
    assert (
        f"{after:.0%} of the “{report.label}” rows with the cue “planted”, down from {before:.0%}" in first.inner_text()
    )
    _, before, after = losses(report, with_cue=False)[0]
    costs = under(page, "What it costs").all_inner_texts()
    assert any(f"{after:.0%} of the “{report.label}” rows, down from {before:.0%}" in each for each in costs)

    first.get_by_role("link", name="See the rows").click()
    sync_api.expect(page.locator(":target .excerpt").first).to_be_in_viewport()
    lost = report.tables[name][report.right["erm", name] & ~report.right["fixed", name]]
    quoted = [re.search(r"id\d.*", each)[0].strip() for each in page.locator(":target .excerpt").all_inner_texts()]
    assert len(quoted) > 1 and all("planted" in each for each in quoted)
    assert set(quoted) <= set(lost[report.text][lost["label"] == report.label])


def test_with_examples_off_the_rows_are_numbered_and_not_quoted(report, tmp_path):
    write_report([report.task], tmp_path, examples=False, patterns=10)
    page = (tmp_path / "report.html").read_text()
    assert re.search(r"Row \d+ is", page) and not re.search(r"id\dx\d+x", page)


def test_what_was_removed_is_told_from_what_is_left_with_one_figure_and_one_total(visit, report):
    page = visit(report.folder)
    left, *_, total = under(page, "What it still relies on").all_inner_texts()
    assert "“leftover”" in left and "planted" not in left + total
    assert "“planted”" in under(page, "What was removed").inner_text()
    (audit,) = report.task.fix.audits.values()
    assert f"counted on {audit.summary.iid.name} and {audit.summary.ood.name} together" in page.inner_text("header")
    assert page.locator("pre", has_text="leftover").count() and not page.locator("pre", has_text="planted").count()
    assert re.search(r"Of (\d+) cues", total)[1] in page.get_by_label("Verdict").locator("option").first.inner_text()
    under(page, "What it still relies on").first.get_by_role("link").click()
    assert re.findall(r"\d+%", left) == re.findall(r"\d+%", page.locator(":target p").first.inner_text())[:2]


def test_it_fits_a_phone_and_paper_which_holds_its_findings(visit, report):
    assert layout_faults(visit(report.folder, PHONE)) == []
    assert layout_faults(visit(report.folder, PAPER, "print")) == []
    page = visit(report.folder, scripts=False)
    paper = printed(page)
    summary = page.locator("header li").evaluate_all("(items) => items.map((item) => item.firstChild.data.trim())")
    assert all(sentence in paper for sentence in summary)
    assert all(words in paper for words in ("The plain model said", "Before the fix", "Macro-F1", "iid acc.", "(best)"))


def test_its_links_and_its_search_work_in_mlflows_viewer(visit, report):
    page = visit(report.folder)
    page.evaluate(IN_A_FRAME, (report.folder / "report.html").read_text())
    frame = page.frame_locator("iframe")
    for words in ("The data", "See the rows", "Look up a word"):
        link = frame.get_by_role("link", name=words).first
        link.click()
        sync_api.expect(frame.locator(link.get_attribute("href"))).to_be_in_viewport()
    frame.get_by_label("Look up a word").fill("leftover")
    sync_api.expect(frame.locator(".results").first).to_contain_text("leftover")
