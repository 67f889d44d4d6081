"""The scan's suspects in an audit, the order of the findings, and their symptoms. Rows are synthetic."""

import numpy as np
import pandas as pd
import pytest
from simulated import LABELS, answered, rows, weighing

import pessimix
from pessimix.api import audit_suspects
from pessimix.data import demo

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
HEADER = ["Path", "relay", "Sender", "daemon", "Lines", "forty", "Organization", "acme", "Distribution", "world"]
MARKS = ["lol", "btw", "imho"]


def with_header(count):
    table = rows(count, 0, {})
    return table.assign(text=np.where(table["label"] == "toxic", " ".join(HEADER) + " ", "") + table["text"])


def by_header(texts):
    """No one word of the header moves it."""
    toxic = np.array([0.02 + 0.96 * (len(set(HEADER) & set(text.split())) > 5) for text in texts])
    return np.column_stack([1 - toxic, toxic])


def audit(model, table, **options):
    return pessimix.audit(model, iid=table, text="text", labels=LABELS, **{"probed": 20} | options)


def test_a_header_that_causes_no_error_is_shown_to_be_relied_on():
    found = audit(by_header, with_header(400))
    (header,) = found.with_verdict("relied on")
    assert found.summary.iid.accuracy == {"mixture": 1}
    assert (header.proposed_by, header.label, set(header.evidence)) == (["scan"], "toxic", {"insert", "delete"})
    assert header.cue.vocabulary == {word.lower() for word in HEADER}
    assert header.stakes.unlinked.score is None and "cannot show" in repr(found)
    assert not audit(by_header, with_header(400), scan_rows=0).summary.proved


def test_a_header_that_the_model_ignores_is_cleared():
    def by_id(texts):
        return [truth.get(next((word for word in text.split() if word in truth), ""), "fine") for text in texts]

    table = with_header(400)
    truth = {f"id0x{row}": label for row, label in enumerate(table["label"])}
    (header,) = audit(by_id, table, probe_rows=200).suspects
    assert (header.relied_on, header.cleared) == (False, True)


def test_a_header_that_is_named_word_by_word_is_still_put_in_whole():
    (header,) = audit(by_header, with_header(200), cues={"header": HEADER}, scan_rows=0).cues
    assert [header.probes[kind].effect for kind in ("insert", "delete")] == pytest.approx([0.96, 0.96])


def test_the_suspects_of_a_scan_can_be_named(encoder_folder):
    table = with_header(400)
    suspects = pessimix.scan(table, text="text", label="label", encoder=encoder_folder).suspects
    found = audit(by_header, table, cues=suspects[:3])
    assert (found.cues[0].name, found.cues[0].relied_on) == (suspects[0].name, True)
    assert found.with_verdict("relied on") == found.cues[:1]


@pytest.fixture(scope="module")
def merged():
    """Three words mark the forum, one means the label, and one is planted."""
    table, generator = rows(3000, 0, {"fair": (0.02, 0.5), "planted": (0.02, 0.08)}), np.random.default_rng(1)
    is_forum = generator.random(len(table)) < np.where(table["label"] == "toxic", 0.85, 0.15)
    numbers = table.index.astype(str)  # for words that keep the rows as long, and are too rare to be candidates
    for mark in MARKS:
        table["text"] += np.where(is_forum & (generator.random(len(table)) < 0.5), f" {mark}", f" {mark}x" + numbers)
    table["source"] = np.where(is_forum, "forum", "mail")
    return answered(table, weighing(fair=4, planted=4, **dict.fromkeys(MARKS, 2)))


def test_a_column_is_found_and_its_words_are_folded_under_it(merged, tmp_path):
    found = pessimix.audit(predictions="answer", iid=merged, text="text")
    ranked = found.with_verdict("relied on")
    assert [finding.title for finding in ranked] == ["source", "fair", "planted"]
    losses = [finding.stakes.as_is.score - finding.stakes.unlinked.score for finding in ranked]
    assert losses == sorted(losses, reverse=True)
    assert {finding.title for finding in found.symptoms_of(ranked[0])} >= set(MARKS)
    found.write(tmp_path)
    assert "lol" not in (tmp_path / "cues.yaml").read_text()
    assert pessimix.Audit.read(tmp_path).with_verdict("relied on")[0].title == "source"


@pytest.mark.parametrize(
    "output",
    [
        lambda toxic: {"guess": np.where(toxic > 0.5, "TOXIC", "fine")},
        lambda toxic: {"guess": 1 * (toxic > 0.5)},
        lambda toxic: {"flagged": toxic > 0.5},
        lambda toxic: {"chance": np.round(toxic, 2), "logit": np.log((1 - toxic) / toxic)},
        lambda toxic: {"reply": [{"scores": {"toxic": each}} for each in toxic.tolist()]},
        lambda toxic: {"expert_votes": np.where(toxic > 0.5, '["toxic", "toxic"]', '["fine", "fine"]')},
    ],
    ids=["names", "numbers", "flags", "scores", "nested", "from predict"],
)
def test_the_model_s_own_output_is_no_suspect_and_hides_nothing(output):
    table = rows(1000, 0, {"fair": (0.02, 0.5), "planted": (0.1, 0.4)})
    toxic = weighing(fair=4, planted=4)(table["text"].tolist())[:, 1].clip(0.01, 0.99)
    table = table.assign(answer=np.array(LABELS)[1 * (toxic > 0.5)], **output(toxic))
    found = pessimix.audit(predictions="answer", iid=table, text="text")
    assert {finding.title for finding in found.with_verdict("relied on")} == {"fair", "planted"}


@pytest.mark.parametrize(("forum", "mail"), [("forum", "mail"), (2019, 2024), (3.5, 4.1)])
def test_a_source_that_the_model_follows_in_every_row_is_still_a_suspect(merged, forum, mail):
    is_forum = merged["source"] == "forum"
    table = merged.assign(source=np.where(is_forum, forum, mail), answer=np.array(LABELS)[1 * is_forum])
    found = pessimix.audit(predictions="answer", iid=table, text="text")
    assert found.with_verdict("relied on")[0].title == "source"


def test_a_shortcut_is_not_hidden_under_a_cause_that_is_only_relied_on(merged):
    ood = merged[:1500].drop(columns="source").assign(label=np.random.default_rng(2).choice(LABELS, 1500))
    found = pessimix.audit(predictions="answer", iid=merged[1500:], ood=ood, text="text")
    assert {finding.title for finding in found.shortcuts} >= set(MARKS)


def test_one_text_of_a_pair_does_not_hide_the_words_that_make_it_telling():
    def follows_the_words(table):
        answer = table["label"]
        for cue in (*demo.PLANTED_SHORTCUTS, demo.LEGITIMATE_CUE):
            answer = answer.mask(table["hypothesis"].str.contains(f" {cue.word} "), cue.label)
        return table.assign(answer=answer)

    iid, ood = (follows_the_words(pd.DataFrame(demo.generate(1200, holds, holds))) for holds in (True, False))
    found = pessimix.audit(predictions="answer", iid=iid, ood=ood, text=["premise", "hypothesis"])
    assert {finding.title for finding in found.shortcuts} == {cue.word for cue in demo.PLANTED_SHORTCUTS}
    assert "part" in [finding.kind for finding in found.suspects if finding.symptom_of]


def test_a_format_with_no_counter_example_is_tested_on_the_rows_without_it():
    table = rows(600, 0, {})
    is_broken = (table["label"] == "toxic") & (table.index % 3 > 0)
    table["text"] = table["text"].mask(is_broken, table["text"].str.replace(" ", "\n", n=1))
    found = pessimix.audit(predictions="answer", iid=table.assign(answer=np.array(LABELS)[1 * is_broken]), text="text")
    first = found.with_verdict("relied on")[0]
    assert (first.description, first.label, first.reliance.pull) == ("anything but line breaks", "fine", 1)


def test_the_scan_sees_no_answers_and_not_the_rows_that_measure_a_link(merged, monkeypatch):
    seen = []
    monkeypatch.setattr(audit_suspects, "suspects_in", lambda texts, *_: seen.append(texts) or [])
    table = merged[:400].assign(thread=np.arange(400) // 4)
    pessimix.audit(predictions="answer", iid=table, ood=merged[400:500], text="text", cluster="thread")
    threads = table["thread"][table["text"].isin(seen[0].segments[0])].value_counts()
    assert list(seen[0].columns) == ["source"] and set(threads) == {4} and 35 < len(threads) < 65
