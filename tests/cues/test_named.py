import pytest

from pessimix import PessimixError
from pessimix.config.cues import cue_line, named_cues
from pessimix.cues.edits import add
from pessimix.cues.kinds import AnyWord, Trigger
from pessimix.cues.texts import Texts

COLUMNS = ["premise", "hypothesis"]
TEXTS = Texts([["No way", "agent 007", "trans people say", "trans fats", "a b c"], ["x", "x y", "not x", "No", "c b"]])


def read(tmp_path, text, columns=COLUMNS):
    (tmp_path / "cues.yaml").write_text(text, encoding="utf-8")
    return named_cues(tmp_path / "cues.yaml", columns, TEXTS)


def test_a_cues_file_keeps_words_as_text(tmp_path):
    cues = read(
        tmp_path,
        "\ufeffany: [no, 007, trans people]\r\n"
        "denial: {words: [not, NO], in: Hypothesis}\n"
        "overlap: {feature: high_overlap}\n"
        "both: {all: [x], in: hypothesis, and_in_other: [agent]}\n"
        "long: {feature: long_a, low: 3}\n"
        "off: fats\n",
    )
    assert {name: cue.rows(TEXTS).tolist() for name, cue in cues.items()} == {
        "any": [0, 1, 2, 3], "denial": [2, 3], "overlap": [4], "both": [1], "long": [2, 4], "off": [3],
    }  # fmt: skip
    assert read(tmp_path, "\n".join(cue_line(name, cue, COLUMNS) for name, cue in cues.items())) == cues


@pytest.mark.parametrize("word", ["no", "007", "#", "a: b", '"', "x\u2028y: [z]", "[", "東京", "\\n"])
def test_any_word_survives_being_written_out(tmp_path, word):
    for cue in (AnyWord((word,), 1), Trigger.of([[word, "a"], ["b"]], ordered=True)):
        line = cue_line(word, cue, COLUMNS)
        assert read(tmp_path, line) == {word: cue}
        assert read(tmp_path, f"# {line}") == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- muslim\n- gay", "give each cue a name"),
        ("a: muslim, gay", "in brackets"),
        ("a: []", "expected a list of words"),
        ("a:", "expected a list of words"),
        ("a: [x, '']", "at least 1"),
        ("a: {word: [x]}", "word: unknown key"),
        ("a: {words: [x], in: body}", "the text columns are premise, hypothesis"),
        ("a: {all: [x, y]}", "which text"),
        ("a: {feature: overlap}", "high_overlap"),
        ("a: [x]\na: [y]", "comes twice"),
        (f"a: [{', '.join(f'w{n}' for n in range(5001))}]", "the limit is 5,000"),
        (f"a: [{'very ' * 201}]", "at most 200 words"),
        ("a: {words: [x], ordered: true}", "ordered goes with all"),
        ("a: {all: [x], in: premise, ordered: maybe}", "true or false"),
        ("a: {feature: long_a, low: nan}", "low: expected a number"),
        ("a: {function: shouts}", "only in Python"),
    ],
    ids=range(16),
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(PessimixError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "text", ["a: [#tag]", "a: [x, @user]", "a: [x, #tag]", "a: #tag", "a:\n  - #tag", "a: [re: x]"]
)
def test_a_word_that_yaml_misreads_gets_advice_to_quote(tmp_path, text):
    with pytest.raises(PessimixError, match="Put quotes round"):
        read(tmp_path, text)


def test_a_tag_is_not_dropped_as_a_comment_in_silence(tmp_path, recwarn):
    assert read(tmp_path, 'a: ["x, #y,", "#z",  # fine, #1, too\n  c]')["a"].phrases(0) == ("x, #y,", "#z", "c")
    assert not recwarn
    with pytest.warns(match="has #tag in a list.*Put quotes round"):
        read(tmp_path, 'a: ["x", #tag, y,\n  z]')


def test_a_very_long_mined_word_is_written_so_that_it_is_read_back(tmp_path):
    mined = Trigger.of_phrase("ab" * 1000, 0)  # longer than a key in YAML may be
    (cue,) = read(tmp_path, cue_line(mined.short_name(), mined, COLUMNS)).values()
    assert cue.rows(Texts([["ab", "see " + "ab" * 1000], ["x", "y"]])).tolist() == [1]


def test_overlap_needs_pairs(tmp_path):
    with pytest.raises(PessimixError, match="needs pairs"):
        read(tmp_path, "a: {feature: high_overlap}", ["text"])


def test_the_index_counts_rows_and_not_occurrences():
    index = Texts([["a a b", "b a b", "a", "b. c"]]).indexes[0]
    assert index.word_counts == {"a": 3, "b": 3, ".": 1, "c": 1}
    assert index.common_pairs(2) == [("a", "b")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is NOT good", "It is good"),
        ("Not good, or not.", "good, or."),
        ("not not", ""),
        ("a knot  b", "a knot  b"),
        ("trans people (not) here", "() here"),
        ("東京は寒い", "は寒い"),
    ],
)
def test_deleting_leaves_the_rest_as_written(text, expected):
    assert AnyWord(("not", "trans people", "people", "東京")).removed_from((text,)) == (expected,)


def test_inserting_goes_between_words():
    def insert(text, phrase, share):
        return add((text,), [(0, phrase)], lambda: share)[0]

    assert [insert("An e-mail, sent.", "x", share) for share in (0, 0.3, 0.6, 0.9)] == [
        "x An e-mail, sent.", "An x e-mail, sent.", "An e-mail, x sent.", "An e-mail, sent. x",
    ]  # fmt: skip
    assert (insert("寒い", "雪", 0.5), insert("", "x", 0.5)) == ("寒雪い", "x")
    assert insert("word " * 500, "x", 0.999).index("x") <= 200
