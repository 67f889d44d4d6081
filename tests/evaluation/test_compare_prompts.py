"""Comparing prompts and functions: what they cost, and the rows that get no answer. The rows are synthetic."""

import json

import numpy as np
import pandas as pd
import pytest
from gate_scenarios import LABELS, PROMPTS, REFUSING
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from stand_in import server  # noqa: F401

import pessimix
from pessimix import PessimixError
from pessimix.predictors.base import Answers, Predictor

REFUSAL = "I can't help with that."


def table_of(count, start=0):
    """A text has its number, its label and its site. One in three holds the cue."""
    numbers = np.arange(start, start + count)
    label, site = np.take(LABELS, numbers % 2), np.where(numbers % 5, "mail", "forum")
    texts = [f"{n} {a} {b} {'the' if n % 3 else 'zorp'}" for n, a, b in zip(numbers, label, site, strict=True)]
    return pd.DataFrame({"text": texts, "label": label, "site": site})


def knowing(refuses=lambda text: False, errs=lambda text: False):
    def answer(text):
        return REFUSAL if refuses(text) else LABELS[("toxic" in text) != errs(text)]

    return lambda texts: list(map(answer, texts))


def compare(before, after, *tables, **keywords):
    return pessimix.compare(
        before, after, *tables, **{"text": "text", "labels": LABELS, "positive": "toxic"} | keywords
    )


def said(found):
    return " ".join(repr(found).split())


def test_two_prompts_are_gated_within_one_budget_and_paid_for_once(run, server, tmp_path):  # noqa: F811
    server.answer = lambda prompt: knowing(lambda text: "Careful" in text and "forum" in text)([prompt])[0]
    old = server.prompt_file(LABELS, name="old.yaml")
    new = server.prompt_file(LABELS, "Careful: {text}", name="new.yaml")
    table_of(50).to_csv(tmp_path / "a.csv", index=False)
    table_of(20, 40).to_csv(tmp_path / "b.csv", index=False)  # ten of which are in the first
    command = ["compare", old, new, tmp_path / "a.csv", tmp_path / "b.csv", "--text", "text", "--group", "site"]
    command += ["--fail-on-regression", "--out", tmp_path / "out"]

    refused = run(*command, "--max-requests", "119")
    assert refused.status == 2 and "120 requests" in refused.err and server.host in refused.err
    assert run(*command, "--positive", "rude").status == 2
    assert server.asked == []

    failed = run(*command, "--max-requests", "120")
    assert failed.status == 1 and f"{server.host}: at most 120 requests" in failed.err
    assert "it gives no answer to 100% of the rows where site is “forum”, up from 0%" in " ".join(failed.out.split())
    assert run(*command, "--max-requests", "0").out == failed.out and len(server.asked) == 120
    changed = list(map(json.loads, (tmp_path / "out" / "changed.jsonl").read_text().splitlines()))
    assert len(changed) == 14 and {(row["after"], row["after_reply"]) for row in changed} == {(None, REFUSAL)}


def test_functions_share_the_budget_and_the_cache(tmp_path):
    asked = []

    def before(texts):
        asked.extend(texts)
        return knowing()(texts)

    def after(texts):
        asked.extend(texts)
        return ["fine"] * len(texts)

    tables = table_of(30), table_of(30, 30)
    with pytest.raises(PessimixError, match="120 requests"):
        compare(before, after, *tables, max_requests=100)
    first, second = (compare(before, after, *tables, cache=tmp_path, max_requests=most) for most in (120, 0))
    assert len(asked) == 120 and first.regressions and first.to_json() == second.to_json()


def test_no_answer_is_counted_for_each_model_and_cue_and_is_never_a_false_alarm():
    table = table_of(300)
    found = compare(knowing(lambda text: text.startswith("1 ")), knowing(lambda text: "fine mail zorp" in text), table,
                    cues={"z": ["zorp"]})  # fmt: skip
    count = table["text"].str.contains("fine mail zorp").sum()
    assert f"Of the 300 rows, BEFORE gives no answer to 1 and AFTER to {count}." in said(found)
    assert f"Of the 100 rows with the cue “z”, BEFORE gives no answer to 0 and AFTER to {count}." in said(found)
    assert "flags" not in said(found) and "false alarms" not in said(found)
    assert found.to_frame().loc[0, ["unanswered_before", "unanswered_after"]].tolist() == [1, count]


@pytest.mark.parametrize("cues", [None, {"z": ["zorp"]}])
def test_refusing_rows_that_were_wrong_anyway_or_that_hold_a_cue_fails(cues):
    def is_hard(text):
        return "toxic" in text and "zorp" in text

    found = compare(knowing(errs=is_hard), knowing(refuses=is_hard), table_of(300), cues=cues)
    assert found.sets[0].accuracy.change == 0
    assert {each.reason for each in found.regressions} == {"unanswered"}
    assert said(found).startswith("Do not ship yet. More rows with no answer")


def test_a_row_with_no_answer_has_no_rank():
    table = table_of(400)
    toxic, refused = table["label"].eq("toxic").to_numpy(), np.arange(400) % 7 == 0

    class Scored(Predictor):
        labels = LABELS

        def __init__(self, seed, refused):
            self.odds, self.refused = np.random.default_rng(seed).normal(2 * toxic - 1), refused

        def answer(self, texts, advance=int):
            log_probs = np.log(expit(np.outer(self.odds * ~self.refused, [-1, 1])))
            chosen, replies = np.where(self.refused, 2, self.odds > 0), np.flatnonzero(self.refused).tolist()
            return Answers(chosen, log_probs, np.zeros(400, bool), replies=dict.fromkeys(replies, REFUSAL))

    models = Scored(0, np.zeros(400, bool)), Scored(1, refused)
    compared, forum = compare(*models, table, group="site").sets[0], table["site"].eq("forum").to_numpy()
    for auc, rows in ((compared.auc, ~refused), (compared.two_classes.subsets[1].auc, ~refused & forum)):
        assert [auc.before, auc.after] == pytest.approx([roc_auc_score(toxic[rows], it.odds[rows]) for it in models])


def test_the_luck_of_a_rare_class_ruins_no_model():
    table, seen = table_of(200).iloc[[1, *range(0, 200, 2)]], set()

    def tired(texts):  # it misses the one toxic row the second time
        answers = ["toxic" if "toxic" in text and text not in seen else "fine" for text in texts]
        seen.update(texts)
        return answers

    found = compare(tired, lambda texts: tired(texts), table)
    assert len(found.changed) == 1 and not found.regressions


def test_a_prompt_whose_answers_vary_rarely_fails_against_itself_but_does_when_it_refuses():
    def failures(cases, trials):
        return [bool(it.compare(seed, False, 1).regressions) for it in cases.values() for seed in range(trials)]

    assert np.mean(failures(PROMPTS, 20)) <= 0.05 and all(failures(REFUSING, 1))
