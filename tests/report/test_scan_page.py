"""From one table to a proof, by way of the scan's page."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from browsing import PHONE, access_faults, layout_faults

import pessimix
from pessimix.commands.read_flags import as_flags
from pessimix.data.rows import ReadOptions

COLUMN, BODY, FILE = "it's $(true) <img src=x>", "the body", "-my rows.csv"
VOICES = {"w" * 90: ["the", "a", "film", "is"], '</script>"chat": #1': ["cat", "dog", "was", "very"]}
LABELS = np.array(["contradiction", "entailment"])


def merged(count, seed, skew):
    """Synthetic rows from two sources. With `skew` over a half, the source and a link each give the label away."""
    generator = np.random.default_rng(seed)
    truth = generator.integers(2, size=count)
    source, link, word = (truth ^ (generator.random(count) > share) for share in (skew, skew, 0.5 + 0.4 * (skew > 0.5)))
    names, texts = np.array(list(VOICES))[source], []
    for row, name in enumerate(names):
        own = [*generator.choice(VOICES[name], 9), ["bad", "good"][word[row]], *["http://t.co/x"] * link[row]]
        texts.append(" ".join(generator.permutation(own)))
    return pd.DataFrame({"id": range(count), BODY: texts, "label": LABELS[truth], COLUMN: names})


@pytest.fixture
def scanned(run, encoder_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def scanned(table, labels=("label",)):
        table.to_csv(FILE, index=False, sep=";", encoding="utf-16")
        flags = [
            "--text",
            BODY,
            *(f"--label={each}" for each in labels),
            "--encoding",
            "utf-16",
            "--encoder",
            encoder_folder,
        ]
        result = run("scan", tmp_path / FILE, *flags, "--out", "scan")
        assert result.status == 0, result.err
        return result

    return scanned


def test_two_ticked_suspects_are_saved_and_the_pages_commands_lead_to_a_comparison(scanned, visit, run, tmp_path):
    scanned(merged(500, 0, 0.85))
    merged(200, 1, 0.5).to_csv("TEST", index=False, encoding="utf-16")
    page = visit("scan", PHONE)
    assert str(tmp_path) not in page.content() and page.locator("img").count() == 0
    save = page.get_by_role("button", name="Save")
    assert not save.is_visible()

    names = [suspect["name"] for suspect in json.loads(Path("scan/suspects.json").read_bytes())["suspects"]]
    ticked = [COLUMN, next(name for name in names if name != COLUMN)]
    for name in names:
        page.get_by_label(f"{names.index(name) + 1}. {name}").check()
    for name in set(names) - set(ticked):
        page.get_by_label(f"{names.index(name) + 1}. {name}").uncheck()
    with page.expect_download() as download:
        save.click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    chosen = yaml.safe_load(saved.read_text("utf-8"))
    assert set(chosen) == set(ticked) and chosen[COLUMN]["column"] == COLUMN
    assert chosen.items() <= yaml.safe_load((tmp_path / "scan/cues.yaml").read_text("utf-8")).items()

    lines = "\n".join(page.locator("pre").all_inner_texts()).splitlines()
    commands = {words[1]: words[1:] for words in map(shlex.split, lines)}
    commands["train"] += ["--lr", "0.01", "--epochs", "6"]  # the encoder is random
    results = {verb: run(*commands[verb]) for verb in ("train", "audit", "fix", "compare", "repair")}
    assert {verb: result.err for verb, result in results.items() if result.status} == {}
    assert [line for line in results["train"].err.splitlines() if COLUMN in line and "pessimix scan" in line]
    assert pd.read_parquet("repaired.parquet")["weight"].nunique() > 1

    assert layout_faults(page) == []
    page.emulate_media(media="print")
    assert not save.is_visible()

    page = visit("proof")
    for name in chosen:
        assert page.get_by_role("heading", name=name).count()


def test_several_labels_share_a_page_whose_advice_works_for_them(scanned, visit, run):
    table, generator = merged(800, 0, 0.5).drop(columns="label"), np.random.default_rng(1)
    against = {"clear": 0.5, "lesser": 0.2, "worst": 0.12}
    for label, share in against.items():
        table[label] = (table[COLUMN] == "w" * 90) ^ (generator.random(800) < share)
    scanned(table, against)
    page = visit("scan", PHONE)
    assert page.locator("header a").all_inner_texts() == ["worst", "lesser"]
    assert page.locator("h2[id^=label]").all_inner_texts() == ["The label “worst”", "The label “lesser”"]
    assert page.locator(".card").first.locator("th").all_text_contents()[1:] == ["not worst", "worst"]

    boxes = page.get_by_label(COLUMN).all()
    boxes[1].press("Space")
    assert [box.is_checked() for box in boxes] == [True, True]
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").press("Enter")
    download.value.save_as(saved := Path(download.value.suggested_filename))
    assert list(yaml.safe_load(saved.read_text("utf-8"))) == [COLUMN]

    commands = {words[1]: words[1:] for words in map(shlex.split, page.locator("pre").all_inner_texts())}
    assert {verb: words.count("--label") for verb, words in commands.items()} == {"repair": 3, "compare": 3, "audit": 3}
    assert run(*commands["repair"]).status == 0 and pd.read_parquet("repaired.parquet")["weight"].nunique() > 1
    assert layout_faults(page) + access_faults(page) == []


def test_a_table_with_nothing_wrong_gets_a_short_page(scanned, visit):
    scanned(merged(300, 0, 0.5))
    page = visit("scan", PHONE)
    assert page.locator("input, pre").count() == 0
    assert page.evaluate("document.body.scrollHeight <= innerHeight")


def test_a_second_scan_keeps_an_edited_cues_file(scanned, tmp_path):
    table, cues = merged(300, 0, 0.85), tmp_path / "scan/cues.yaml"
    scanned(table)
    written = cues.read_text("utf-8")
    cues.write_text("mine: [film]\n")
    assert "cues.new.yaml" in scanned(table).err
    assert (cues.read_text(), cues.with_name("cues.new.yaml").read_text("utf-8")) == ("mine: [film]\n", written)
    assert set(re.findall(r'href="(cues\.[^"]*)"', cues.with_name("report.html").read_text("utf-8"))) == {
        "cues.new.yaml"
    }


def test_train_is_silent_about_a_column_that_says_nothing(encoder_folder, capsys):
    pessimix.train(merged(200, 0, 0.5), text=BODY, label="label", encoder=encoder_folder, epochs=1, method="erm")
    assert "scan" not in capsys.readouterr().err


def test_a_scan_from_python_writes_the_page_and_adds_up_many_labels(encoder_folder, visit, tmp_path):
    table = merged(400, 0, 0.9)
    table["label"] = table["label"].where(table["label"] == LABELS[0], table["id"].mod(5).astype(str))
    pessimix.scan(table, text=BODY, label="label", encoder=encoder_folder).write(tmp_path)
    page = visit(tmp_path)
    assert page.locator("pre").first.inner_text().startswith("pessimix fix MODEL TABLE --cues")
    card = page.locator(".card", has=page.get_by_label(COLUMN))
    assert card.locator("th").count() == 3
    assert sum(map(int, card.locator("td + td").all_text_contents())) == 400


def test_the_next_commands_read_the_file_as_the_scan_did():
    assert as_flags(ReadOptions()) == []
    flags = as_flags(ReadOptions(delimiter="tab", header_row=1, drop_empty=True))
    assert flags == ["--delimiter", "tab", "--header-row", "1", "--drop-empty"]
