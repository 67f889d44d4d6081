"""Auditing a model that is paid for by the row, may refuse, and may answer differently each time."""

import pandas as pd
import pytest
from simulated import LABELS, guessing, rows, weighing
from stand_in import server  # noqa: F401

import pessimix
from pessimix.shortcuts.findings import Findings

pytestmark = pytest.mark.filterwarnings("ignore::pessimix.PessimixWarning")
IDLE = {f"idle{number}": (0.05, 0.15) for number in range(30)}
TABLE = rows(600, 0, IDLE | {"planted": (0.01, 0.3)})


def audit(model, **options):
    return pessimix.audit(model, **{"iid": TABLE, "text": "text", "labels": LABELS, "scan_rows": 0} | options)


def counted(model, asked):
    return lambda texts: asked.extend(texts) or model(texts)


def flagged(found):
    return [(finding.title, finding.label) for finding in found.all if finding.relied_on]


def test_four_requests_a_row_pay_for_everything_and_what_they_miss_is_never_cleared():
    asked, model = [], weighing(planted=4)
    ood, beside = rows(200, 1, IDLE | {"planted": (0.1, 0.1)}), {"other": counted(weighing(), asked)}
    found = audit(counted(model, asked), ood=ood, beside=beside, cues={"mine": ["unseen"]})
    assert 3000 < len(asked) <= found.summary.requests == 3200
    assert flagged(found) == [("planted", "toxic")] and "insert" in found.patterns[0].evidence
    assert found.cues[0].probes and not found.cues[0].unprobed
    missed = [finding for finding in found.all if finding.unprobed]
    assert len(missed) == found.summary.unprobed > 10
    assert not any(finding.cleared or finding.probes for finding in missed)


def test_it_fits_itself_to_the_limit_and_refuses_one_below_the_rows():
    asked = []
    model = counted(weighing(planted=4), asked)
    with pytest.raises(pessimix.PessimixError, match=r"600 requests.* 599"):
        audit(model, max_requests=599)
    assert not asked
    found = audit(model, max_requests=720, cues={"one": ["idle1"], "two": ["idle2"], "three": ["planted"]})
    assert len(asked) <= 720 and all(cue.probes for cue in found.cues)
    assert audit(model, max_requests=600).summary.tests == ["counter-examples"]


def test_a_prompt_is_audited_again_for_nothing(server, run, tmp_path):  # noqa: F811
    model = guessing(0, scores=False, planted=5)
    server.answer = lambda prompt: model([prompt])[0]
    TABLE[:100].to_csv(tmp_path / "rows.csv")
    flags = ["--iid", tmp_path / "rows.csv", "--text", "text", "--label", "label", "--max-requests", 220]
    for folder in ("first", "second"):
        run("audit", server.prompt_file(labels=LABELS), *flags, "--out", tmp_path / folder)
    assert 100 < len(server.asked) == len(set(server.asked)) <= 220
    assert (tmp_path / "first/patterns.json").read_text() == (tmp_path / "second/patterns.json").read_text()


@pytest.mark.parametrize("scores", [True, False])
def test_a_model_that_answers_by_chance_gives_no_finding_but_its_real_cue(scores):
    small = rows(300, 0, dict(list(IDLE.items())[:8]) | {"planted": (0.03, 0.3)})
    results = [flagged(audit(guessing(seed, scores, planted=4), iid=small)) for seed in range(5)]
    assert all(("planted", "toxic") in each for each in results)
    assert sum(len(each) > 1 for each in results) <= 1


def test_one_lucky_answer_does_not_count_in_every_pair():
    """Deleting the name leaves one text of all the rows. The model's first answer to it is its only "fine"."""
    names = [f"name{number}" for number in range(40)]
    table = pd.DataFrame({"text": [f"{name} arrived" for name in names], "label": LABELS * 20})
    found = audit(
        lambda texts: [LABELS[text != "arrived"] for text in texts],
        iid=pd.concat([TABLE[:100], table]),
        cues={"names": {"pattern": r"name\d+"}},
    )
    assert not flagged(found)


def test_refusals_are_counted_by_cue_and_are_no_pull_towards_a_label(tmp_path):
    """It refuses the word's rows only where it would have said "fine", so all that it does say of them is "toxic"."""
    table = rows(600, 0, {"touchy": (0.3, 0.3)})
    for seed in range(2):
        model, said = guessing(seed, False, lambda text, toxic: "touchy" in text and not toxic), {}
        asked = lambda texts: [said.setdefault(text, reply) for text, reply in zip(texts, model(texts))]  # noqa: B023, B905, E731
        found = audit(asked, iid=table, cues={"mine": ["touchy"]})
        assert not flagged(found) and not found.cues[0].cleared
    replies = table["text"].map(said)
    refused = (~replies.isin(LABELS)).sum()
    assert found.summary.iid.unanswered == found.cues[0].iid.unanswered == refused > 100
    assert list(found.summary.iid.accuracy.values()) == [(replies == table["label"]).mean()]
    assert {finding.title for finding in found.provoking} == {"mine", "touchy"}
    found.write(tmp_path)
    assert Findings.read(tmp_path).replies == {"I can't help with that.": refused}


def test_a_word_that_no_row_holds_is_shown_to_provoke_refusals_and_a_real_cue_is_still_found():
    model = guessing(0, False, lambda text, _: "touchy" in text or "idle3 " in text, planted=4)
    found = audit(model, cues={"mine": ["touchy"]})
    (mine,) = found.cues
    assert mine.provokes and mine.refusals.edited and mine.refusals.rate == 1
    assert flagged(found) == [("planted", "toxic")]
