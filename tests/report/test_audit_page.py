"""An audit's page in Chromium, and its console wording. The rows are synthetic."""

import json
import re
import shlex
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from browsing import PAPER, PHONE, layout_faults, printed
from scipy.special import softmax
from simulated import LABELS, answered, moods, rows, scoring, weighing
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from stand_in import server  # noqa: F401

import pessimix
from pessimix.cues.kinds import Trigger
from pessimix.report.audit_page import audit_page
from pessimix.report.fix_commands import advice_for

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")

TRICKY = "it's $(true) <img src=x>"
STEADY = {"fair": (0.02, 0.4), "harmless": (0.3, 0.3), "don't": (0.2, 0.2), "😀 good luck": (0.1, 0.1)}
QUICK = {"text": "text", "probed": 4, "probe_rows": 20, "scan_rows": 0}
THREE = ["entailment", "neutral", "contradiction"]


@pytest.fixture(scope="module")
def single():
    """Two classes, a shortcut, and a list with one word that is relied on and one that is not."""
    iid, ood = rows(800, 0, STEADY | {"planted": (0.03, 0.3)}), rows(800, 1, STEADY | {"planted": (0.15, 0.15)})
    cues = {TRICKY: ["fair", "harmless"]}
    return pessimix.audit(weighing(fair=5, planted=3), iid=iid, ood=ood, cues=cues, labels=LABELS, **QUICK)


@pytest.fixture(scope="module")
def pairs():
    """Three classes, and a model that reads "planted" in the second text as a contradiction."""
    first, second = rows(600, 2, {"harmless": (0.3, 0.3)}), rows(600, 3, {"planted": (0.05, 0.4)})
    label = np.where(second["label"] == "toxic", THREE[2], np.resize(THREE[:2], 600))
    table = pd.DataFrame({"premise": first["text"], "hypothesis": second["text"], "label": label})

    def model(texts):
        lean = weighing(planted=4)([hypothesis for _, hypothesis in texts])
        return softmax(np.log(lean[:, [0, 0, 1]]) + np.array([0.1, 0, 0]), axis=1)

    options = QUICK | {"text": ["premise", "hypothesis"], "labels": THREE}
    return pessimix.audit(model, iid=table, cues={"mine": ["harmless", "absent"]}, **options)


@pytest.fixture
def opened(visit, tmp_path):
    def opened(found, **options):
        found.write(tmp_path)
        return visit(tmp_path, **options)

    return opened


def look_up(page, text):
    page.get_by_label("Look up a word").fill(text)
    return page.locator(".results > .card > summary").all_inner_texts(), page.get_by_role("status").inner_text()


@pytest.mark.parametrize("name", ["single", "pairs"])
def test_every_word_has_one_verdict_and_opens_its_own_sentence_and_rows(request, opened, name):
    found = request.getfixturevalue(name)
    page, own = opened(found, width=PHONE), {word.title: word for word in found.cues[0].words}
    for word in {"harmless", "filler3", "planted"} | {"fair", "😀"} & {it.title for it in found.patterns}:
        expected = [own[word]] if word in own else [it for it in found.patterns if it.title == word]
        titles = [title for title in look_up(page, word)[0] if title.startswith(f"“{word}”")]
        assert len(titles) == len(expected) > 0, titles
        card = page.locator(".results > .card").first
        assert card.locator("p").first.inner_text() in [it.meaning for it in expected]
        assert set(card.locator("mark:visible").all_inner_texts()) == {word}
    assert name == "single" or card.locator(".excerpt").first.inner_text().count("hypothesis: ") == 1
    assert layout_faults(page) == []


def test_a_word_of_a_list_opens_inside_the_list_and_keeps_its_rows_in_the_folder(single, opened, tmp_path):
    card = opened(single).locator(".listed > .card").first
    card.evaluate("(card) => card.open = true")
    card.get_by_role("button", name="harmless").click()
    assert set(card.locator(".opened mark").all_inner_texts()) == {"harmless"}
    assert card.locator(".opened .badge").inner_text() == "no evidence"
    read = type(single).read(tmp_path).cues[0].words
    assert [word.examples for word in read] == [word.examples for word in single.cues[0].words]


@pytest.mark.parametrize("name", ["single", "pairs"])
def test_a_total_is_the_same_wherever_it_stands(request, opened, tmp_path, name):
    found = request.getfixturevalue(name)
    page, summary = opened(found), json.loads((tmp_path / "summary.json").read_text())
    options = dict(re.fullmatch(r"(.*) \((\d+)\)", it).groups() for it in page.locator("option").all_text_contents())
    total, first = int(options.pop("any verdict")), str(found).splitlines()[0]
    assert total == summary["candidates"] == sum(map(int, options.values()))
    assert total == len(found.all) - (2 if name == "single" else 1)  # the list's words were mined too
    assert first.startswith(f"Of {total} cues") and first in page.locator("header").inner_text()
    assert sorted(re.findall(r"\d+", first)[1:]) == sorted(options.values())
    assert int(options["cleared"]) == summary["cleared"]
    for verdict, count in options.items():
        page.get_by_label("Verdict").select_option(verdict)
        while page.get_by_role("button", name="Show more").count():
            page.get_by_role("button", name="Show more").click()
        assert page.locator(".results > .card > summary .badge").all_inner_texts() == [verdict] * int(count)
        assert page.locator(".findings h3:visible").count() == 0
        assert verdict in page.locator("dt").all_inner_texts()


def test_search_finds_a_word_however_it_is_typed_and_whatever_the_filter(single, opened):
    page = opened(single)
    typed = {"FILLER1": "filler1", '"planted"': "planted", "‘fair’": "fair", "don’t": "don't", "luck's": "luck"}
    for text, word in typed.items():
        page.get_by_label("Verdict").select_option("shortcut")
        titles, status = look_up(page, text)
        assert titles[0].startswith(f"“{word}” → ") and "not tested" not in status
    assert len(look_up(page, "filler1")[0]) > 2  # the exact match was one of several
    titles, status = look_up(page, "good luck")
    assert re.match("“good luck” is counted under “(good|luck)”", status) and titles
    page.get_by_label("Verdict").select_option("shortcut")
    assert "The filter hides" in page.get_by_role("status").inner_text()
    titles, status = look_up(page, "zebra")
    assert titles == [] and status.startswith("“zebra” was not tested.")
    look_up(page, "")
    assert page.locator(".findings h3:visible").all_inner_texts() == ["Your cues", "Shortcuts"]


def test_the_ticked_findings_make_one_cues_file_beside_the_one_that_is_linked(single, opened, tmp_path):
    page = opened(single)
    look_up(page, TRICKY)
    page.locator(".results").get_by_role("checkbox").check()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save").click()
    cues = yaml.safe_load(saved.value.path().read_text())
    assert cues == {TRICKY: {"words": ["fair", "harmless"]}, "planted": {"words": ["planted"]}}
    assert f"cues='{saved.value.suggested_filename}'" in page.locator("#next ~ pre").first.inner_text()
    linked = tmp_path / page.get_by_role("link", name="cues.yaml").get_attribute("href")
    assert yaml.safe_load(linked.read_text()) == {"planted": {"words": ["planted"]}}


@pytest.mark.parametrize("name", ["single", "pairs"])
def test_paper_has_the_findings_whatever_was_looked_up(request, opened, name):
    found = request.getfixturevalue(name)
    page = opened(found, width=PAPER)
    look_up(page, "filler3")
    text = printed(page).replace(" ", "")
    for finding in (*found.cues, *found.with_verdict("shortcut"), *found.with_verdict("relied on")):
        assert finding.meaning.replace(" ", "") in text
    assert "“filler3”" not in text
    page.emulate_media(media="print")
    assert layout_faults(page) == []


def test_thousands_of_words_make_a_small_page_and_few_sheets(single, visit, tmp_path):
    def copies(finding, count, stem):
        names = [f"{stem}{chr(97 + n % 26)}{chr(97 + n // 26 % 26)}{chr(97 + n // 676)}" for n in range(count)]
        return [
            replace(
                finding,
                cue=Trigger.of_phrase(name, 0),
                description=f"“{name}”",
                meaning=finding.meaning.replace(finding.description, f"“{name}”"),
            )
            for name in names
        ]

    worst, least = single.shortcuts[0], single.patterns[-1]
    many = replace(single, patterns=[*copies(worst, 120, "bad"), *copies(least, 3000, "dull")])
    (tmp_path / "report.html").write_text(html := audit_page(many, "m"), encoding="utf-8")
    page = visit(tmp_path)
    assert len(html) < 700_000 and page.locator("body *").count() < 5000
    assert look_up(page, "dulljle")[0][0].startswith("“dulljle”")
    text = printed(page)
    assert all(it.description in text for it in many.shortcuts)
    assert int(re.findall(r"\d+ of (\d+)", text)[-1]) < 20


def test_rows_stay_out_where_examples_are_not_wanted(single):
    rare = replace(single.patterns[-1], cue=Trigger.of([["secret", "street", "nine"]]), description="“secret”")
    rare = replace(rare, iid=replace(rare.iid, rows=1), meaning="No row holds “secret”.")
    twinned = replace(single.patterns[0], twins=["“planted” + “secret” + “door”"])
    found = replace(single, patterns=[twinned, *single.patterns[1:], rare], replies={"secret": 1})
    found.summary = replace(found.summary, iid=replace(found.summary.iid, unanswered=1))
    shown, hidden = (audit_page(found, "m", examples=examples) for examples in (True, False))
    assert len(re.findall("secret", shown)) > 2 and re.search(r"id\dx\d", shown)
    assert not re.search(r"secret|id\dx\d", hidden)
    assert re.findall("<option.*", hidden) == re.findall("<option.*", shown)


@pytest.mark.parametrize(("count", "reason"), [(8, "too few different rows"), (200, "too few of these rows wrong")])
def test_it_says_when_nothing_could_be_tested(count, reason):
    table = rows(count, 0, STEADY)
    found = pessimix.audit(iid=table.assign(answer=table["label"]), predictions="answer", **QUICK)
    assert str(found).startswith("Nothing could be tested") and reason in str(found)
    assert re.search('class="answer warn">Nothing could be tested', audit_page(found, "m"))


def test_the_advice_runs_for_a_function_a_pipeline_and_a_column(single, run, visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chosen-cues.yaml").write_text("planted: [planted]")
    table = rows(300, 5, {"fair": (0.02, 0.4), "planted": (0.1, 0.4)})
    names = {"pessimix": pessimix, "TRAIN": table, "TEST": table, "labels": LABELS}
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit(table["text"], table["label"])
    audits = {"repair": single, "fix": pessimix.audit(pipeline, iid=table, **QUICK)}
    for (verb, found), model in zip(audits.items(), (weighing(planted=3), pipeline), strict=True):
        code = "\n".join(step.code for step in found.fix.steps)
        assert re.findall(r"pessimix\.(\w+)", code) == [verb, "compare"]
        exec(code, names | {"model": model, "new_model": weighing()})
    answered(table, weighing(planted=3)).to_csv("rows.csv", index=False, encoding="cp037")  # unreadable unless named
    run("audit", "--iid", "rows.csv", "--predictions", "answer", "--text", "text", "--encoding", "cp037", "--out", "a")
    commands = [re.sub("TRAIN|TEST", "rows.csv", code) for code in visit("a").locator("#next ~ pre").all_inner_texts()]
    assert [shlex.split(command)[1] for command in commands] == ["repair", "audit"]
    assert [run(*shlex.split(command)[1:]).status for command in commands] == [0, 0]


def test_a_folder_is_advised_to_be_fixed_only_if_it_can_be_trained():
    def commands(predictor, label):
        advice = advice_for("my model", predictor, ["body"], label, {}, [], {})
        return [shlex.split(step.code)[1:] for step in advice.steps]

    fix, compare = commands(SimpleNamespace(differentiable=True), ["queue"])
    assert fix[:7] == ["fix", "my model", "TRAIN", "--text", "body", "--label", "queue"]
    assert compare[:3] == ["compare", "my model", fix[-1]]
    repair, compare = commands(None, ["toxic", "threat"])
    assert (repair[0], repair.count("--label"), compare[:3]) == ("repair", 2, ["compare", "my model", "NEW"])


def test_a_prompt_shows_its_rows_with_no_answer_and_its_budget_and_is_changed(server, opened):  # noqa: F811
    table, model = rows(300, 6, {"planted": (0.1, 0.4), "taboo": (0.15, 0.15)}), weighing(planted=4)
    server.answer = lambda text: "I <b>won't</b>." if "taboo" in text else LABELS[model([text]).argmax()]
    prompt = server.prompt_file(labels=LABELS, prompt="{text}")
    found = pessimix.audit(prompt, iid=table, text="text", scan_rows=0, max_requests=300)
    page, refused = opened(found, width=PHONE), table["text"].str.contains("taboo").sum()
    for text in (str(found), page.locator("header").inner_text()):
        assert f"no answer on {refused} of the 300 rows" in text
        assert f"no answer on 100% of the {refused} rows with “taboo”, against 0%" in text
        assert f"300 requests left {found.summary.unprobed} cues untested" in text
    assert page.locator("td").all_text_contents() == [
        "“taboo”", "yes", str(refused), "100%", "0%", "I <b>won't</b>.", str(refused)
    ]  # fmt: skip
    page.get_by_label("Verdict").select_option(f"past the limit ({found.summary.unprobed})")
    assert "as the requests ran out" in page.locator(".results p").first.text_content()
    (command,) = page.locator("#next ~ pre").all_inner_texts()
    assert re.match(r"pessimix compare \S*judge.yaml \S*judge-changed.yaml TEST", command)
    assert layout_faults(page) == []


def test_several_labels_are_one_page_with_the_worst_first(opened):
    iid, ood = moods(900, 0, 3), moods(600, 1, 3, planted=(0.3, 0.3))
    for table in (iid, ood):  # so that the worst label is not the first by name
        table["label"] = [[name.replace("mood0", "mood9") for name in names] for names in table["label"]]
    scores = scoring(3, planted=(0, 6))
    found = pessimix.audit(lambda texts: scores(texts).rename(columns={"mood0": "mood9"}), iid=iid, ood=ood, **QUICK)
    page = opened(found, width=PHONE)
    cells = [row.locator("td").all_text_contents() for row in page.locator("tbody tr").all()]
    assert cells[0][:3] == ["mood9", "“planted”", "1"]
    assert int(cells[0][4]) == sum("mood9" in it for it in iid["label"])
    assert page.locator(".findings h3").all_inner_texts() == [f"“{row[0]}”" for row in cells]
    assert sum(int(row[2]) + int(row[3]) for row in cells) == page.locator(".listed .card").count()
    assert look_up(page, "planted")[0][0].startswith("“planted” → mood9 shortcut")
    page.locator("tbody a").last.click()
    assert page.locator(":target[open] > summary").inner_text().startswith(f"{cells[-1][1]} → {cells[-1][0]}")
    assert re.findall(r"pessimix\.(\w+)", page.inner_text("main")) == ["repair", "compare"]
    assert layout_faults(page) == []


def test_a_shortcut_that_costs_nothing_is_not_said_to_stop_shipping(single):
    def harmless(finding):
        return replace(finding, stakes=finding.stakes and replace(finding.stakes, unlinked=finding.stakes.as_is))

    assert "Fix it before you ship" in audit_page(single, "model")
    page = audit_page(replace(single, patterns=list(map(harmless, single.patterns)), cues=[], suspects=[]), "model")
    assert "The model takes 1 shortcut" in page and "Fix it before you ship" not in page
