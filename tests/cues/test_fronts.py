"""Every kind of cue through the commands, on synthetic rows."""

import json
import random

import pandas as pd

CUES = """
author: {{column: META.Author}}
links: {{pattern: 'https?://\\S+'}}
cats: {{prefixes: [ca]}}
praise: {{like: [It was good of Zebedee.], encoder: '{}'}}
"""


def write_rows(path, count, seed, with_author=True):
    draw, rows = random.Random(seed), []
    for _ in range(count):
        label = draw.choice(["good", "bad"])
        author = draw.randrange(6) + 6 * ((label == "good") == (draw.random() < 0.8))
        extras = [extra for extra in (f"http://private{draw.randrange(999)}.org", "cats") if draw.random() < 0.3]
        text = " ".join([*draw.choices(["the", "it", "was", "very", "a"], k=6), label, *extras])
        rows.append({"text": text, "label": label} | ({"meta": {"author": f"scribe{author}"}} if with_author else {}))
    pd.DataFrame(rows).to_json(path, orient="records", lines=True)
    return path


def test_a_fixed_model_keeps_each_cue_and_no_author_match_or_example(run, encoder_folder, tmp_path):
    train, test = write_rows(tmp_path / "train.jsonl", 400, 0), write_rows(tmp_path / "test.jsonl", 200, 1)
    bare = write_rows(tmp_path / "bare.jsonl", 100, 2, with_author=False)
    (cues := tmp_path / "cues.yaml").write_text(CUES.format(encoder_folder))
    plain, fixed = tmp_path / "plain", tmp_path / "fixed"
    columns = ["--text", "text", "--label", "label"]
    assert run("train", train, *columns, "--encoder", encoder_folder, "--lr", 0.003, "--out", plain).status == 0

    audited = run("audit", plain, "--iid", test, "--ood", bare, "--cues", cues, "--out", tmp_path / "audit")
    assert audited.status == 0, audited.err

    result = run("fix", plain, train, "--cues", cues, "--out", fixed)
    assert result.status == 0, result.err
    assert "Most alike: " in result.err
    stored = b"".join(file.read_bytes() for file in fixed.iterdir()).lower()
    assert [secret for secret in (b"scribe1", b"scribe7", b"http://private", b"zebedee") if secret in stored] == []
    record = json.loads((fixed / "pessimix.json").read_text())["training"]["fix"]
    assert [next(iter(cue["cue"])) for cue in record["cues"]] == ["column", "pattern", "prefixes", "fitted"]

    compared = run("compare", plain, fixed, test, bare, "--out", tmp_path / "proof")
    assert compared.status in (0, 1), compared.err
    assert 'The cue "author" is left out' in compared.err
    assert "scribe7" in (tmp_path / "proof" / "report.html").read_text()
