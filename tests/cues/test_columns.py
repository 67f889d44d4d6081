"""A column as a cue, from every kind of table."""

import json

import numpy as np
import pandas as pd
import pytest

from pessimix.config.cues import cue_line, named_cues, usable_cues
from pessimix.cues.columns import column_names
from pessimix.cues.indicators import indicator_cues, indicators
from pessimix.cues.kinds import AnyWord, Column, cue_from_json
from pessimix.cues.texts import Texts
from pessimix.data.dataset import texts_of
from pessimix.data.reading import read_table
from pessimix.data.tables import labelled_table
from pessimix.errors import PessimixError
from pessimix.evaluation.neutral import CueLink


def rows_with(cells, name="source"):
    return Texts([[f"row {number}" for number in range(len(cells))]], {name: list(cells)})


def names(cue, texts):
    return [cue.value_names[number] for number in cue.values(texts)]


def named(entry, texts):
    return named_cues({"cue": entry}, ["text"], texts)["cue"]


TRAIN = rows_with(["web"] * 4 + [" Web"] * 4 + ["news"] * 6 + ["", None, np.nan, " ", pd.NA] + ["fax", "post"])


def test_rare_values_are_pooled_and_an_empty_cell_is_a_value():
    cue = Column.of("source", TRAIN)
    assert names(cue, TRAIN) == ["web"] * 8 + ["news"] * 6 + ["(empty)"] * 5 + ["(other)"] * 2
    assert [(side.describe(False), len(side.rows(TRAIN))) for side in cue.sides()] == [
        ("source “(other)”", 2), ("source “web”", 8), ("source “news”", 6), ("source “(empty)”", 5),
    ]  # fmt: skip
    assert (cue.many_valued, cue.needed_column, cue.can_edit, cue.can_be_subtracted) == (True, "source", False, False)


def test_a_value_that_only_test_has_is_pooled_or_takes_the_next_number():
    cue, test = Column.of("source", TRAIN), rows_with(["chat"] * 9 + ["news", "fax"])
    assert names(cue, test) == ["(other)"] * 9 + ["news", "(other)"]
    later = usable_cues({"source": cue}, test, "test.csv")["source"]
    assert names(later, test) == ["chat"] * 9 + ["news", "(other)"]
    assert (later.values(TRAIN).tolist(), later.key) == (cue.values(TRAIN).tolist(), cue.key)


def test_bands_are_cut_once_and_reach_past_the_rows_that_they_came_from():
    cue = Column.of("age", rows_with([*range(100), *["n/a"] * 5], "age"))
    later = rows_with(["-3", "19.9", 20.0, "79", 1e6, "n/a", "soon"], "age")
    assert names(cue.fitted_to(later), later) == [
        "below 20", "below 20", "20 up to 40", "60 up to 80", "from 80", "n/a", "(other)",
    ]  # fmt: skip


def test_dates_are_banded_alike_as_text_and_as_timestamps():
    days = pd.date_range("2024-01-01", periods=50)
    as_text, as_dates = rows_with(days.strftime("%Y-%m-%d")), rows_with(days)
    cue = Column.of("source", as_dates)
    assert cue == Column.of("source", as_text)
    assert (cue.cuts[0], np.bincount(cue.values(as_text)).tolist()) == ("2024-01-11", [0, 10, 10, 10, 10, 10])


def test_she_can_choose_the_bands_or_have_none():
    texts = rows_with([number // 5 for number in range(150)])
    assert names(named({"column": "source", "cuts": ["1"]}, texts), texts) == ["below 1"] * 5 + ["from 1"] * 145
    assert len(set(names(named({"column": "source", "bands": "no"}, texts), texts))) == 30
    with pytest.raises(PessimixError, match="from the lowest up"):
        named({"column": "source", "cuts": [3, 1]}, texts)


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        ("site", 'has no column "site" beside its texts and its label. Its other columns are same, id'),
        ("label", 'has no column "label" beside its texts and its label'),
        ("same", 'has the one value "web" in every row of "same"'),
        ("id", 'has no value that 5 rows share in "id"'),
    ],
)
def test_a_column_that_is_missing_constant_unique_or_the_label_is_refused_or_skipped(column, reason, capsys):
    table = pd.DataFrame({"text": "hi", "label": ["a", "b"] * 15, "same": "web", "id": [f"u{n}" for n in range(30)]})
    texts = texts_of(labelled_table(table, ["text"], "label", "The table"))
    cues = named_cues({"bad": {"column": column}, "good": ["hi"]}, ["text"], texts)
    with pytest.raises(PessimixError) as refusal:
        usable_cues(cues, texts, "rows.csv", required=True)
    assert f'The cue "bad" cannot be used, as rows.csv {reason}' in str(refusal.value)
    assert list(usable_cues(cues, texts, "rows.csv")) == ["good"]
    assert 'The cue "bad" is left out' in capsys.readouterr().err


def test_no_row_of_a_table_without_the_column_has_any_value():
    assert indicators([Column.of("source", TRAIN)], Texts([["a", "b"]])).sum() == 0


def test_weights_from_the_indicators_undo_a_link_of_several_values():
    counts = {("a", 0): 300, ("a", 1): 100, ("b", 0): 100, ("b", 1): 300, ("c", 0): 200, ("c", 1): 200}
    cells, gold = map(np.array, zip(*(cell for cell, count in counts.items() for _ in range(count)), strict=True))
    texts = rows_with(cells)
    cues = [Column.of("source", texts), AnyWord(("1", "2"))]
    held = indicators(cues, texts)
    assert (held.shape, held.indices.dtype, len(indicator_cues(cues))) == ((1200, 7), np.int32, 7)
    weights = CueLink.fit(held, gold, 2).neutral_weights(held, gold)
    assert [weights[(cells == value) & (gold == label)].sum() for value, label in counts] == pytest.approx(
        [200] * 6, 0.03
    )


@pytest.mark.parametrize("front", ["csv", "jsonl", "parquet", "frame", "dataset"])
def test_a_nested_and_oddly_cased_column_is_found_from_every_front(front, tmp_path):
    sites = [1] * 5 + [2] * 5 + [None] * 5
    table = pd.DataFrame({"text": "hi", "label": "a", "Meta ": [{"Site ID": site, "n": 0} for site in sites]})
    path = tmp_path / f"rows.{front}"
    if front == "csv":
        table.assign(**{"Meta ": table["Meta "].map(json.dumps)}).to_csv(path, index=False)
    elif front == "jsonl":
        table.to_json(path, orient="records", lines=True)
    elif front == "parquet":
        table.to_parquet(path)
    elif front == "dataset":
        import datasets

        table = datasets.Dataset.from_pandas(table)
    if path.exists():
        table = read_table(path, ["text", "label"], keep="columns")
    texts = texts_of(labelled_table(table, ["text"], "label", "The table"))
    assert names(named({"column": "meta.site id"}, texts), texts) == ["1"] * 5 + ["2"] * 5 + ["(empty)"] * 5
    assert len(column_names(texts.columns)) == 2


def test_a_cue_and_each_of_its_sides_come_back_from_a_cues_file(tmp_path):
    texts = rows_with([*range(100), *["#n/a: x"] * 5, "rare"])
    whole = Column.of("source", texts)
    for cue in (whole, *whole.sides()):
        (tmp_path / "cues.yaml").write_text(cue_line("cue", cue, ["text"]))
        back = named_cues(tmp_path / "cues.yaml", ["text"], rows_with(["7", "rare"]))["cue"]
        assert (back.values(texts).tolist(), back.key) == (cue.values(texts).tolist(), cue.key)
    assert named({"column": "source", "is": "RARE"}, texts).rows(texts).tolist() == [105]


@pytest.mark.parametrize(
    "authors", [[f"writer {n}" for n in range(11)] * 5, ["writer 1"] * 9 + [*"abcdefghij"], ["writer@x", "b"] * 5]
)
def test_a_record_names_no_author_and_is_fitted_again(authors):
    texts = rows_with(authors, "author")
    cue = Column.of("author", texts)
    assert "writer" not in json.dumps([cue.to_json(), cue.describe(False)])
    assert usable_cues({"author": cue_from_json(cue.to_json())}, texts, "rows.csv") == {"author": cue}


def test_a_record_keeps_a_few_sources():
    assert Column.of("source", TRAIN).to_json() == {"cue": {"column": "source", "values": ["web", "news", "(empty)"]}}
