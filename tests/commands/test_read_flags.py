import json

from saved_files import INPUTS

from pessimix.config.cards import load_card

COMPLAINTS = (INPUTS / "mostly-empty-texts.csv", "--text", "Consumer complaint narrative", "--label", "Product")


def test_empty_texts_are_no_duplicates_and_the_refusal_names_the_flag_that_drops_them(run):
    refused = run("validate", *COMPLAINTS)
    assert refused.status == 2 and "--drop-empty" in refused.err and "the same text" not in refused.err
    done = run("validate", *COMPLAINTS, "--drop-empty", "--json")
    assert json.loads(done.out)["rows"] == 40 and "dropped 80 of 120 rows" in done.err


def test_a_command_refuses_a_text_column_that_is_wholly_empty(run, tmp_path):
    (tmp_path / "a.csv").write_text("text,label,answer\n" + ",a,a\n,b,a\n" * 20)
    columns = ("--text", "text", "--label", "label")
    for command in (
        ("audit", "--iid", tmp_path / "a.csv", *columns, "--predictions", "answer", "--out", tmp_path / "out"),
        ("predict", INPUTS.parent / "model-v1", tmp_path / "a.csv", *("--text", "text") * 2),
    ):
        refused = run(*command)
        assert refused.status == 2 and 'has no text in any row of "text"' in refused.err


def test_both_flags_reach_the_card_that_init_writes(run, tmp_path):
    flags = ("--text", "3", "--label", "1", "--no-header", "--drop-empty")
    assert run("init", tmp_path, "--train", INPUTS / "no-header.csv", *flags).status == 0
    card = load_card(tmp_path / "data/tasks/no_header.yaml")
    source = card.train.sources["default"]
    assert (card.text, card.labels, source.columns) == (["3"], ["1", "2"], {"label": "1"})
    assert source.no_header and source.drop_empty


def test_init_copies_a_folder_of_classes(run, tmp_path):
    for name in ("ham", "spam"):
        (tmp_path / "mail" / name).mkdir(parents=True)
        (tmp_path / "mail" / name / "1.txt").write_text(f"some {name}")
    project = tmp_path / "project"
    assert run("init", project, "--train", tmp_path / "mail", "--text", "text", "--label", "label").status == 0
    source = load_card(project / "data/tasks/mail.yaml").train.sources["default"]
    assert (project / source.file / "spam/1.txt").read_text() == "some spam"


def test_predict_answers_every_row_of_a_column_with_gaps_unless_told_to_drop_them(run):
    command = ("predict", INPUTS.parent / "model-v1", INPUTS / "one-column-with-gaps.csv", *("--text", "text") * 2)
    answers, kept = (
        [json.loads(line)["id"] for line in run(*command, "--id", "text", *flags).out.splitlines()]
        for flags in ([], ["--drop-empty"])
    )
    assert answers == ["great day", "", "awful day", "", "so so"]
    assert kept == ["great day", "awful day", "so so"]
