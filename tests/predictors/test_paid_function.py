"""A function is asked about no row twice, and a cache never gives it another function's answers."""

import threading
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from pessimix.cues.texts import Texts
from pessimix.predictors.opening import as_predictor

LABELS, ROWS = ["billing", "bug"], [f"ticket {number}" for number in range(300)]
SAYS = "bug"


def ask(function, cache, texts=ROWS):
    return as_predictor(function, labels=LABELS, cache=cache).answer(Texts([texts]))


def test_its_replies_are_read_as_a_prompts_are_and_repeats_are_free():
    asked = []
    answers = ask(lambda texts: asked.extend(texts) or texts, None, ["Bug.", "I can't help.", "Bug.", "billing"])
    assert answers.chosen.tolist() == [1, 2, 1, 0] and answers.replies == {1: "I can't help."}
    assert len(asked) == 3


def test_an_interrupted_function_goes_on_where_it_was_though_it_counts_its_calls(tmp_path):
    asked, calls = [], 0

    def model(texts):
        nonlocal calls
        if (calls := calls + 1) == 2:
            raise KeyboardInterrupt
        asked.extend(texts)
        return [[0.25, 0.75]] * len(texts)

    with pytest.raises(KeyboardInterrupt):
        ask(model, tmp_path)
    for _ in range(2):
        assert ask(model, tmp_path).probabilities(2) == pytest.approx(np.tile([0.25, 0.75], (300, 1)))
    assert asked == ROWS


class Judge:
    def __init__(self, says):
        self.settings, self.calls, self.lock = {"says": says}, 0, threading.Lock()

    def __call__(self, texts):
        self.calls += 1
        return [self.settings["says"]] * len(texts)


def saying(says, texts):
    return [says] * len(texts)


def counting(settings, texts):
    settings.calls += 1
    return [settings.says] * len(texts)


def by_a_global(says):
    globals()["SAYS"] = says
    return lambda texts: [SAYS for _ in texts]


@pytest.mark.parametrize(
    "make",
    [
        lambda says: (lambda texts: ["bug"]) if says == "bug" else (lambda texts: ["billing"]),
        lambda says: lambda texts: saying(says, texts),
        lambda says: lambda texts, own=np.array([says]): own.repeat(len(texts)),  # noqa: B008
        lambda says: partial(saying, says),
        lambda says: Judge(says).__call__,
        lambda says: partial(lambda judges, texts: judges[0](texts), [Judge(says)]),
        lambda says: partial(counting, SimpleNamespace(says=says, calls=0)),
        Judge,
        by_a_global,
    ],
    ids=["code", "closure", "array", "partial", "method", "list", "namespace", "object", "global"],
)
def test_two_functions_share_a_folder_and_no_answer(tmp_path, make):
    assert [ask(make(says), tmp_path, ROWS[:1]).chosen[0] for says in LABELS] == [0, 1]
    again = as_predictor(make("billing"), labels=LABELS, cache=tmp_path)
    assert again.requests.needed([(ROWS[0],)]) == 0 and again.answer(Texts([ROWS[:1]])).chosen[0] == 0
