"""Cues that are small models: a scan's, and those that `like` gives. The rows are synthetic."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from pessimix.config.cards import TaskCard
from pessimix.config.cues import cue_line, named_cues, usable_cues
from pessimix.cues.kinds import Fitted, cue_from_json
from pessimix.cues.texts import Texts
from pessimix.cues.views import View, shapes_of
from pessimix.errors import PessimixError
from pessimix.model import meaning
from pessimix.model.cue_model import CueModel

SUBJECTS = [
    ["waiter", "queue", "staff", "rude", "slow"],
    ["soup", "steak", "salty", "cold", "bread"],
    ["lamp", "music", "chair", "loud", "dim"],
]


def drawn(count, seed):
    draw, subjects = random.Random(seed), np.arange(count) % 3
    return [" ".join(draw.choices(SUBJECTS[each], k=4)) + "." for each in subjects], subjects


@pytest.fixture
def knows_subjects(monkeypatch):
    """An encoder for which the words of a subject mean nearly the same."""
    generator = np.random.default_rng(0)
    vectors = {
        word: np.eye(24)[number] + generator.normal(0, 0.15, 24)
        for number, words in enumerate(SUBJECTS)
        for word in words
    }

    vectors |= {"good": 0.4 * np.eye(24)[-1], "bad": -0.4 * np.eye(24)[-1]}  # too little for likeness alone

    def embed(encoder, texts, static=False):
        sums = np.array(
            [
                sum(vector for word, vector in vectors.items() if word in text.lower()) + np.full(24, 0.01)
                for text in texts
            ]
        )
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    monkeypatch.setattr(meaning, "embed", embed)
    monkeypatch.setattr(meaning, "check_encoder", lambda *_: None)


def test_style_is_short_words_signs_and_shapes():
    assert shapes_of("The WHO paid 20 Dollars yearly ,\nok") == [
        "The",
        "<CAPITALS>",
        "paid",
        "<number>",
        "<Word>",
        "<word>",
        "<loose space>",
        ",",
        "<line break>",
        "ok",
    ]


def test_a_fitted_cue_of_three_values_reads_its_part_and_comes_back_whole(tmp_path):
    (replies, subjects), (later, later_subjects) = drawn(90, 0), drawn(30, 1)
    pairs, unseen = Texts([replies[::-1], replies]), Texts([later[::-1], later])
    view = replace(View.of_words(pairs, 1), shapes=View.of_style(pairs, 1).shapes)
    cue = Fitted.imitating(view, pairs, subjects, "the subject", ["service", "food", "room"])
    (tmp_path / "cues.yaml").write_text(
        "\n".join(cue_line(f"c{n}", each, ["post", "reply"]) for n, each in enumerate([cue, cue.sides()[1]]))
    )
    whole, food = named_cues(tmp_path / "cues.yaml", ["post", "reply"], unseen).values()
    assert whole == cue == cue_from_json(cue.to_json())
    assert (whole.values(unseen).tolist(), whole.can_be_subtracted) == (later_subjects.tolist(), True)
    assert food.rows(unseen).tolist() == list(range(1, 30, 3))
    with pytest.raises(PessimixError, match="Copy its whole line again"):
        named_cues({"cut": cue.entry() | {"weights": cue.entry()["weights"][:16]}}, ["text_a", "text_b"], pairs)


@pytest.mark.parametrize("unlike", [[], ["The soup was cold."]])
def test_like_finds_a_topic_shows_its_rows_and_keeps_no_example(unlike, knows_subjects, monkeypatch):
    monkeypatch.setattr("pessimix.cues.kinds.like.inform", (lines := []).append)
    (rows, _), (later, subjects) = drawn(150, 0), drawn(60, 1)
    entry = {"like": ["Our waiter Zebedee was rude.", "Slow staff."], "unlike": unlike}
    cue = named_cues({"service": entry}, ["text"], Texts([rows]))["service"]
    shown = "\n".join(lines)
    assert "took 50 of 150 rows" in shown
    assert any(f"Most alike: {row}" in shown for row in rows[::3])
    record = json.dumps(cue.to_json())
    assert "zebedee" not in record.lower()
    assert cue_from_json(json.loads(record)).values(Texts([later])).tolist() == (subjects == 0).tolist()
    assert named_cues({"service": entry}, ["text"], Texts([later]))["service"].key == cue.key


def test_a_topic_is_found_in_one_clause_and_a_wrong_row_can_be_put_right(knows_subjects):
    texts, entry = Texts([drawn(150, 0)[0]]), {"like": ["Rude waiter.", "Slow staff."]}
    later = Texts(
        [["Cold soup, salty steak and cold bread, but a rude waiter.", "Cold soup, dim lamp.", "queue queue."]]
    )
    cues = named_cues({"first": entry, "mended": entry | {"unlike": ["queue queue."]}}, ["text"], texts)
    assert [cue.values(later).tolist() for cue in cues.values()] == [[1, 0, 1], [1, 0, 0]]


def test_examples_that_all_blame_take_no_row_that_praises(knows_subjects):
    rows = [f"{('good', 'bad')[number % 2]} {row[:-1].split()[0]}." for number, row in enumerate(drawn(300, 0)[0])]
    texts = Texts([rows])
    cue = named_cues({"poor": {"like": ["Bad waiter.", "Bad staff.", "Bad queue."]}}, ["text"], texts)["poor"]
    assert cue.rows(texts).tolist() == list(range(3, 300, 6))


def test_like_finds_a_style_that_meaning_does_not_show(knows_subjects):
    rows = [
        f"{row[:-1].upper()} !!" if number % 2 else f"It is the {row}" for number, row in enumerate(drawn(150, 0)[0])
    ]
    texts = Texts([rows])
    cue = named_cues({"shouts": {"like": ["RUDE WAITER !!", "COLD SOUP !!", "DIM LAMP !!"]}}, ["text"], texts)["shouts"]
    assert cue.values(texts).tolist() == [0, 1] * 75


def test_a_card_is_checked_without_an_encoder():
    card = {"text": "text", "labels": ["a", "b"], "train": {"file": "rows.csv"}}
    cues = {"service": {"like": ["Rude."], "encoder": "not/there"}, "source": {"column": "source"}}
    assert TaskCard.model_validate(card | {"cues": cues}).cues == cues
    with pytest.raises(ValueError, match="in both like and unlike"):
        TaskCard.model_validate(card | {"cues": {"service": {"like": ["Rude."], "unlike": ["Rude."]}}})


def test_a_real_encoder_is_chosen_by_a_key_and_one_that_is_gone_is_an_obstacle(encoder_folder, tmp_path, capsys):
    texts = Texts([["the cat", "it was not very good at all", ""] * 10])
    together = meaning.embed(encoder_folder, texts.segments[0][:2])
    assert meaning._Embedder(str(encoder_folder)).embed(["the cat"], False)[0] == pytest.approx(together[0], abs=1e-5)
    cue = named_cues({"cats": {"like": ["the cat"], "encoder": encoder_folder}}, ["text"], texts)["cats"]
    assert cue.values(texts)[:2].tolist() == [1, 0]
    moved = cue_from_json({"cue": cue.entry() | {"encoder": str(tmp_path)}})
    assert usable_cues({"cats": moved}, texts, "test.csv") == {}
    assert "Cannot open" in capsys.readouterr().err


@pytest.mark.parametrize("entry", [{"column": "source"}, {"like": ["Rude."], "encoder": "someone/else"}])
def test_a_saved_subtraction_needs_no_column_and_opens_no_encoder(entry):
    with pytest.raises(ValueError, match="more than a row's text"):
        CueModel.from_json({"cues": [{"cue": entry}], "weights": [[0, 1]], "bias": [0, 0]})
