"""A prompt file against a stand-in server. The client is the real one, with its own retries."""

import logging
import os
import signal
import socket
import sqlite3
import stat
import subprocess
import sys
import threading
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from stand_in import KEY, Raw, completion, error, server  # noqa: F401

import pessimix
from pessimix import PessimixError
from pessimix.console import showing_messages
from pessimix.cues.texts import Texts
from pessimix.predictors.opening import as_predictor
from pessimix.predictors.requests import allow_requests

# ruff: noqa: F811
ROWS = [f"ticket {number}" for number in range(12)]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)


def ask(path, texts=ROWS, **opening):
    return as_predictor(path, **opening).answer(Texts([texts]))


def refusal(path, texts=ROWS, **opening):
    with pytest.raises(PessimixError) as caught:
        ask(path, texts, **opening)
    return "".join(traceback.format_exception(caught.value))


def test_texts_and_other_braces_are_sent_as_they_are(server):
    texts = ["{text}", "{0} {a.b} {{x}} %s $x", r"\1 \g<0>", "{"]
    ask(server.prompt_file(prompt='Say {"queue": "bug"}: {text}', system="Be {brief}."), texts)
    assert sorted(server.asked) == sorted(f'Say {{"queue": "bug"}}: {text}' for text in texts)
    assert server.bodies[0]["messages"][0] == {"role": "system", "content": "Be {brief}."}


def test_a_pair_goes_where_its_columns_are_named_and_neither_is_filled_again(server):
    pair = as_predictor(server.prompt_file(prompt="{b} after {a}"), columns=["a", "b"])
    pair.answer(Texts([["1 {b}"], ["2 {a}"]]))
    assert server.asked == ["2 {a} after 1 {b}"]
    assert "needs {a} and {b}" in refusal(server.prompt_file(), columns=["a", "b"])


def test_labels_stay_as_they_are_written(server):
    (path := server.folder / "judge.yml").write_text("model: 3.10\nlabels: [yes, no, 01, null]\nprompt: Is it? {text}")
    assert as_predictor(path).labels == ["yes", "no", "01", "null"]
    assert "labels that differ in more than letter case" in refusal(server.prompt_file(labels=["bug", "Bug"]))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (f"prompt: a {{text}}\napi_key: {KEY}", "an address or a key under `api_key`"),
        ("prompt: a {text}\nbase_url: http://127.0.0.1:1/v1", "come from OPENAI_BASE_URL"),
        ("prompt: Which queue?", "needs {text}"),
        ("prompt: a {{text}}", "single braces"),
        ("prompt: {text}", "under `prompt: |`"),
        ("promt: a {text}", "it has no `prompt`; `promt` is not one of"),
        (f"prompt: a {{text}}\nmax_tokens: {KEY}", "`max_tokens` should be a valid integer"),
        ("prompt: a {text}\nconcurrency: 0", "`concurrency` should be greater than or equal to 1"),
    ],
)
def test_a_mistake_in_the_file_is_named_and_its_values_are_not(server, lines, message):
    (path := server.folder / "judge.yaml").write_text(f"model: m\nlabels: [billing, bug]\n{lines}\n")
    assert message in (found := refusal(path))
    assert KEY not in found and not server.asked


def test_log_probabilities_are_the_scores_and_a_reply_without_them_is_still_read(server, capsys):
    replies = {"scored": {"bug": 0.6, "billing": 0.2, "Sorry": 0.2}, "plain": "Billing.", "refused": "I can't help."}
    server.answer = replies.get
    answers = ask(server.prompt_file(), list(replies))
    assert answers.chosen.tolist() == [1, 0, 2] and answers.replies == {2: "I can't help."}
    assert answers.probabilities(2) == pytest.approx(np.array([[0.25, 0.75], [1, 0], [0, 0]]))
    assert "no log probabilities" in capsys.readouterr().err
    assert ask(server.prompt_file(), ["plain"]).log_probs is None


def test_empty_cut_filtered_and_rejected_rows_have_no_answer_and_are_not_asked_again(server):
    replies = {
        "(an empty reply)": completion(None),
        "(cut off at max_tokens) bug": completion("bug", finish_reason="length"),
        "(stopped by a content filter) bug": completion("bug", finish_reason="content_filter"),
        "No.": completion(None, refusal="No."),
        "(rejected by the server) 400 The prompt is too long.": error(400, "The prompt is too long."),
        "(rejected by the server) 400 Blocked. content_filter": error(400, "Blocked.", code="content_filter"),
    }
    server.answer = lambda prompt: replies.get(prompt, "bug")
    for _ in range(2):
        answers = ask(server.prompt_file(), [*replies, "fine"])
        assert answers.replies == dict(enumerate(replies)) and answers.chosen.tolist() == [2] * 6 + [1]
    assert len(server.asked) == 7


def test_a_busy_server_is_asked_again_beyond_the_allowance(server):
    failures = {row: [error(429, "Rate limit reached"), error(500), error(503)] for row in ROWS}
    server.answer = lambda prompt: failures[prompt].pop() if failures[prompt] else "bug"
    allow_requests([model := as_predictor(server.prompt_file())], Texts([ROWS]).rows, max_requests=len(ROWS))
    assert model.answer(Texts([ROWS])).chosen.tolist() == [1] * len(ROWS)
    assert Counter(server.asked) == dict.fromkeys(ROWS, 4)


@pytest.mark.parametrize(("status", "message"), [(429, "still busy"), (500, "keeps failing")])
def test_a_server_that_stays_down_ends_the_run_and_loses_nothing(server, status, message):
    path = server.prompt_file(concurrency=1, retries=2)
    server.answer = lambda prompt: error(status) if prompt == ROWS[5] else "bug"
    assert message in refusal(path)
    server.answer = lambda prompt: "bug"
    ask(path)
    assert Counter(server.asked) == dict.fromkeys(ROWS, 1) | {ROWS[5]: 4}


def test_a_request_that_times_out_is_sent_again_and_then_given_up(server):
    over = threading.Event()
    server.answer = lambda prompt: over.wait() and "bug"
    assert "gave no answer in 0.02 s" in refusal(server.prompt_file(timeout=0.02, retries=1))
    server.answer = lambda prompt: "bug" if server.asked.count("slow") > 1 else over.wait() and "late"
    assert ask(server.prompt_file(timeout=0.2), ["slow"]).chosen.tolist() == [1]
    assert server.asked.count("slow") >= 2
    over.set()


def test_a_server_that_is_not_there_or_is_no_chat_server_is_named(server, monkeypatch):
    path = server.prompt_file()
    server.answer = lambda prompt: Raw("<html>Log in</html>")
    assert "sent no chat completion" in refusal(path)
    server.answer = lambda prompt: Raw("", 307, {"Location": f"http://{server.host}/elsewhere"})
    assert "answered 307" in refusal(path) and len(server.asked) == 2
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        assert "cannot be reached" in refusal(path)


def test_a_wrong_key_is_tried_once_and_a_local_server_needs_none(server, monkeypatch):
    server.key = "another"
    assert "refused the key (401)" in (found := refusal(server.prompt_file()))
    assert KEY not in found and len(server.asked) == 1
    server.key = None
    monkeypatch.delenv("OPENAI_API_KEY")
    assert not ask(server.prompt_file()).replies


@pytest.mark.parametrize("url", ["http://{}/v1", "http://me:%s@{}/v1", "http://{}/v1?key=%s", "http://{}/%s/v1"])
def test_no_secret_is_shown_logged_or_kept_though_the_server_echoes_it(server, monkeypatch, caplog, capsys, url):
    secret, server.key = "pw-0c1d2e3f4a5b6c7d" if "%s" in url else KEY, None
    monkeypatch.setenv("OPENAI_BASE_URL", url.replace("%s", secret).format(server.host))
    replies = {"a": f"Your key is {secret}.", "b": error(400, f"Too long for {secret[:-3]}"), "c": error(404, secret)}
    server.answer, path = lambda prompt: replies.get(prompt, "bug"), server.prompt_file()
    with caplog.at_level(logging.DEBUG), showing_messages():
        allow_requests([as_predictor(path)], [("fine",)], None)
        shown = [str(ask(path, ["a", "b"]).replies), refusal(path, ["c"]), *capsys.readouterr(), caplog.text]
    shown += [file.read_text("latin-1") for file in (server.folder / "kept").iterdir()]
    assert "Your key is [hidden]" in shown[0] and server.host in shown[3] and "HTTP Request" in shown[4]
    assert not [text for text in shown if secret[3:-3] in text]


@pytest.mark.parametrize(
    ("rejected", "status", "is_named", "left"),
    [
        (["logprobs"], 403, True, {"temperature", "max_tokens"}),
        (["logprobs"], 400, False, {"temperature", "max_tokens"}),
        (["temperature", "max_tokens"], 400, True, {"max_completion_tokens", "logprobs", "top_logprobs"}),
    ],
)
def test_a_setting_that_the_server_rejects_is_left_out_from_then_on(server, rejected, status, is_named, left):
    def check(body):
        return next((error(status, f"Unsupported: '{name * is_named}'") for name in rejected if name in body), None)

    server.check = check
    assert not ask(server.prompt_file()).replies
    assert set(server.bodies[-1]) == {"model", "messages", *left}
    assert len(server.bodies) == len(ROWS) + len(rejected)


def test_a_server_that_lists_fewer_rivals_still_gives_scores(server):
    server.check = lambda body: error(400, "top_logprobs must be at most 5") if body["top_logprobs"] > 5 else None
    server.answer = lambda prompt: {"bug": 0.7, "billing": 0.3}
    assert ask(server.prompt_file()).probabilities(2)[0] == pytest.approx([0.3, 0.7])


def test_rejections_that_are_not_about_the_text_are_not_kept_and_soon_end_the_run(server):
    server.answer = lambda prompt: "bug" if len(server.bodies) == 1 else error(400, "Your credit is spent")
    assert "Your credit is spent" in refusal(path := server.prompt_file(concurrency=1))
    server.answer = lambda prompt: "bug"
    assert not ask(path).replies


def test_texts_that_are_rejected_in_a_row_for_no_given_cause_do_not_end_the_run(server):
    server.answer = lambda prompt: "bug" if prompt == ROWS[0] else error(400, "Nope")
    assert list(ask(server.prompt_file()).replies) == list(range(1, len(ROWS)))


def test_a_server_that_answers_with_another_model_than_the_files_is_warned_of(server, capsys):
    ask(server.prompt_file(model="stand"), ROWS[:1])
    assert not capsys.readouterr().err
    ask(server.prompt_file(model="local"), ROWS[:1])
    assert "answers as stand-in" in capsys.readouterr().err


def test_requests_run_side_by_side(server):
    four = threading.Barrier(4, timeout=20)
    server.answer = lambda prompt: "bug" if len(server.bodies) == 1 or four.wait() >= 0 else ""
    assert not ask(server.prompt_file(concurrency=4, retries=0), ROWS[:9]).replies


def test_the_host_and_the_most_requests_come_first_and_hold(server, capsys):
    ask(path := server.prompt_file(), ROWS[:2])
    rows, model = Texts([ROWS * 2]).rows, as_predictor(path)
    with pytest.raises(PessimixError, match=f"up to 11 requests to {server.host}, and `max_requests` is 10"):
        allow_requests([model], rows, 10, spare=1)
    assert len(server.asked) == 2
    with showing_messages():
        allow_requests([model, as_predictor(path)], rows, 11, spare=1)
    assert f"to {server.host}: at most 11 requests" in capsys.readouterr().err
    model.answer(Texts([[*ROWS, "a probe"]]))
    with pytest.raises(PessimixError, match="1 request more than allowed"):
        model.answer(Texts([["another"]]))
    assert len(server.asked) == 2 + 11


def test_it_stops_early_if_most_replies_are_no_label_but_not_if_the_first_rows_are(server):
    rows = [(f"{number}",) for number in range(200)]
    server.answer = lambda prompt: "I can't help with that." if int(prompt) < 40 else "bug"
    allow_requests([as_predictor(server.prompt_file())], rows, None)
    server.answer, server.bodies = lambda prompt: "It is a bug, I think.", []
    with pytest.raises(PessimixError, match=r"(?s)20 of the first 20 .*20 × It is a bug, I think"):
        allow_requests([as_predictor(server.prompt_file(model="wordy"))], rows, None)
    assert len(server.asked) == 20


def test_answers_are_kept_privately_for_one_server_model_prompt_and_settings(server, monkeypatch):
    def cost(**entries):
        before = len(server.asked)
        ask(server.prompt_file(**entries), ["a private text"])
        return len(server.asked) - before

    assert [cost(), cost(), cost(name="other.yaml", timeout=5, labels=["bug", "billing"])] == [1, 0, 0]
    changes = {"model": "b", "prompt": "? {text}", "system": "s", "temperature": 1, "max_tokens": 9}
    assert [cost(**{key: value}) for key, value in changes.items()] == [1] * 5
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{server.host}/other/v1")
    assert cost() == 1
    kept = server.folder / "kept/answers.sqlite"
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600 and b"private" not in kept.read_bytes()


def test_an_answer_that_this_release_keeps_is_found_by_later_ones(server, monkeypatch):
    """A new key in the schema or another hash would make everyone pay again."""
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    model = as_predictor(server.prompt_file())
    model.requests.left = 0  # so nothing is sent
    with closing(sqlite3.connect(server.folder / "kept/answers.sqlite")) as store, store:
        store.execute("insert into answers values (?, ?)", ["e8dc665caecc7b358c17", '["bug", null, ""]'])
    assert model.answer(Texts([["ticket 0"]])).chosen.tolist() == [1]


def test_two_runs_at_once_pay_once(server):
    with ThreadPoolExecutor() as pool:
        list(pool.map(ask, [server.prompt_file()] * 2))
    assert sorted(server.asked) == sorted(ROWS)


def test_ctrl_c_keeps_the_answer_that_was_under_way(server):
    def answer(prompt):
        if prompt == ROWS[3]:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            model.chat.stopping.wait(20)
        return "bug"

    server.answer, model = answer, as_predictor(path := server.prompt_file(concurrency=1))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    with pytest.raises(KeyboardInterrupt):
        model.answer(Texts([ROWS]))
    signal.signal(signal.SIGINT, before)
    assert server.asked == ROWS[:4]
    ask(path)
    assert server.asked == ROWS


def test_a_killed_command_pays_again_only_for_the_request_under_way(server, run):
    (table := server.folder / "rows.csv").write_text("text,label\n" + "".join(f"{row},bug\n" for row in ROWS))
    command = ["evaluate", server.prompt_file(concurrency=1), table, "--text", "text"]
    server.answer = lambda prompt: (len(server.bodies) == 8 and os.kill(process.pid, signal.SIGKILL)) or "bug"
    process = subprocess.Popen([sys.executable, "-m", "pessimix", *command])
    assert process.wait() == -signal.SIGKILL
    result = run(*command, "--max-requests", 5)
    assert result.status == 0 and "at most 5 requests" in result.err
    assert sorted(server.asked) == sorted([*ROWS, ROWS[7]])


def test_verbs_that_need_weights_say_what_can_be_done_and_send_nothing(server, run):
    path, out = server.prompt_file(), server.folder / "out"
    for command in (
        ["fix", path, "rows.csv", "--cues", "cues.yaml", "--out", out],
        ["threshold", path, "rows.csv", "--positive", "bug", "--out", out],
        ["export", path, "--onnx", out],
        ["predict", path, "rows.csv"],
    ):
        result = run(*command)
        assert result.status == 2 and "prove the change with `compare`" in result.err
    with pytest.raises(PessimixError, match="edit the prompt"):
        pessimix.fix(path, {"text": ROWS}, cues=["a"])
    assert not server.asked and not out.exists()
