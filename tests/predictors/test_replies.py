"""Reading a reply as a label, and its tokens as the labels' probabilities."""

import pytest
from stand_in import token

from pessimix.predictors.replies import label_of
from pessimix.predictors.token_scores import label_probabilities

LABELS = ["billing", "bug"]


@pytest.mark.parametrize(
    "reply",
    ["bug", "Bug.", " BUG\n", '"bug"', "**Bug**.", "`bug`", "ｂｕｇ。", "<think>billing?</think>\n\nbug",
     '{"queue": "bug"}', '```json\n{"queue": "Bug"}\n```'],
)  # fmt: skip
def test_a_reply_that_is_only_a_label_is_that_label(reply):
    assert label_of(reply, LABELS) == 1


@pytest.mark.parametrize(
    "reply",
    ["not a bug", "bug or billing", "bug\nbilling", "Bug?", "bu", "bugs", "debug", "", "...", None, "<think>bug",
     "I can't help with that bug.", '{"bug": false}', '{"a": "bug", "b": "billing"}', '["bug", "billing"]'],
)  # fmt: skip
def test_no_other_reply_is_guessed_into_one(reply):
    assert label_of(reply, LABELS) is None


@pytest.mark.parametrize(
    ("labels", "reply", "number"),
    [(["1", "-1"], "-1.", 1), (["1", "5"], ".5", None), (["A", "A+"], "a+.", 1), (["hate", "not_hate"], "Not hate.", 1),
     (["none", "some"], None, None), (["ok", "ok!"], "ok!", 1), (["ok", "ok!"], "ok.", None),
     (["true", "false"], '{"toxic": false}', 1)],
)  # fmt: skip
def test_labels_that_look_like_punctuation_or_each_other_stay_apart(labels, reply, number):
    assert label_of(reply, labels) == number


def shares(*masses):
    return pytest.approx([mass / sum(masses) for mass in masses], abs=1e-6)


def test_spellings_and_first_tokens_of_a_label_add_up_and_other_words_do_not():
    first = token("Bug", {"Bug": 0.4, " bug": 0.2, "bill": 0.1, " Billing": 0.1, "Sorry": 0.1, "bugs": 0.05})
    tokens = [token("**", {"**": 0.5}), first, token("**.", {"**.": 0.5})]
    assert label_probabilities(tokens, LABELS, 1) == shares(0.2, 0.6)


def test_labels_that_share_a_first_token_are_told_apart_by_the_next():
    labels = ["very good", "very bad", "fair"]
    tokens = [token("very", {"very": 0.8, "fair": 0.2}), token(" bad", {" bad": 0.75, " good": 0.25})]
    assert label_probabilities(tokens, labels, 1) == shares(0.2, 0.6, 0.2)
    assert label_probabilities([token("fair", {"fair": 0.6, "very": 0.4})], labels, 2) == shares(0.2, 0.2, 0.6)


def test_a_label_that_begins_another_gets_what_would_have_ended_the_reply():
    tokens = [token("bug", {"bug": 1.0}), token(" report", {" report": 0.7, ".": 0.3})]
    assert label_probabilities(tokens, ["bug", "bug report"], 1) == shares(0.3, 0.7)
    tokens = [token("bug", {"bug": 1.0}), token(".", {".": 0.6, " report": 0.4})]
    assert label_probabilities(tokens, ["bug", "bug report"], 0) == shares(0.6, 0.4)


def test_a_label_outside_the_list_gets_no_more_than_the_list_allows():
    assert label_probabilities([token("bug", {"bug": 0.7, "Hm": 0.01})], LABELS, 1) == shares(0.01, 0.7)
    assert label_probabilities([{**token("bug", {"bug": 0.9}), "top_logprobs": []}], LABELS, 1) == shares(0.1, 0.9)
    assert 0 < label_probabilities([token("bug", {"bug": 1.0})], LABELS, 1)[0] < 1e-6


def test_the_start_of_a_refusal_is_not_the_start_of_a_label():
    first = token("fine", {"fine": 0.5, "I": 0.4, "ins": 0.1})
    assert label_probabilities([first], ["insult", "fine"], 1) == shares(0.1, 0.5)


def test_tokens_that_do_not_spell_the_label_give_no_scores():
    assert label_probabilities([token("billing", {"billing": 0.9})], LABELS, 1) is None
    assert label_probabilities([{"token": "bug", "bytes": None, "logprob": -9999.0}], LABELS, 1) is None
