"""What holds for every command: no flag is dropped, users' text stays text, and little is loaded."""

import io
import json

import pytest
import typer
from rich.console import Console

from pessimix.cli import app
from pessimix.console import exit_on_mistake, showing_results
from pessimix.errors import PessimixError, inform, warn
from pessimix.progress import progress

COMMANDS = typer.main.get_command(app).commands
HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b1A\r\x08é"
SHOWN = "a\\u001b]0;title\\u0007\\u001b[2J\\u009b1A\\u000d\\u0008é"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_flag_that_takes_one_value_is_refused_when_it_is_given_two(name):
    command = COMMANDS[name]
    for flag in command.params:
        if flag.param_type_name == "option" and not (flag.multiple or flag.is_flag):
            with pytest.raises(PessimixError, match=f"^{flag.opts[0]} takes one value, but is given 2 times"):
                command.make_context(name, [flag.opts[0], "1", f"{flag.opts[0]}=2"])


def test_train_refuses_two_labels_and_a_repeat_that_loses_nothing_is_taken(run, reviews, tmp_path):
    result = run("train", reviews, "--text", "review", "--label", "stars", "--label", "id", "--out", tmp_path / "m")
    assert result.status == 2 and "--label names 2 columns" in result.err and "use repair" in result.err
    result = run("validate", reviews, "--text", "review", "--text", "id", "--label", "stars", "--json", "--json")
    assert json.loads(result.out)["rows"] == 300


def test_escapes_in_a_files_labels_and_names_stay_text(run, tmp_path):
    rows = [{"text": "one", "label": HOSTILE, HOSTILE: ""}, {"text": "two", "label": "b", HOSTILE: ""}]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    counted, refused = (run("validate", file, "--text", text, "--label", "label") for text in ("text", "body"))
    for shown in (counted.out, refused.err):
        assert "1b[2J" in shown
        assert shown.replace("\n", "").isprintable()


@pytest.mark.parametrize("error", [PessimixError, OSError, RuntimeError])
def test_escapes_stay_text_in_results_notes_warnings_and_errors(capsys, error):
    with pytest.raises(SystemExit), exit_on_mistake(), showing_results():
        print(json.dumps(HOSTILE, ensure_ascii=False), HOSTILE, sep="\n")
        inform(HOSTILE)
        warn(HOSTILE)
        raise error(HOSTILE)
    out, err = capsys.readouterr()
    assert (json.loads(out.splitlines()[0]), out.splitlines()[1]) == (HOSTILE, SHOWN)
    assert err.startswith(f"{SHOWN}\nWarning: {SHOWN}\n") and f"Error: {SHOWN}\n" in err


def test_escapes_stay_text_in_a_progress_bar(monkeypatch):
    terminal = Console(file=io.StringIO(), force_terminal=True, width=200)
    monkeypatch.setattr("pessimix.progress.Console", lambda **_: terminal)
    with progress(HOSTILE, 1) as advance:
        advance(1)
    assert SHOWN in terminal.file.getvalue()
