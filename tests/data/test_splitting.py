import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pessimix.data.splitting import hold_out, sample_rows, split_rows
from pessimix.errors import PessimixError


def table_of(**counts):
    labels = [label for label, count in counts.items() for _ in range(count)]
    return pd.DataFrame({"text_a": [f"text {i}" for i in range(len(labels))], "label": labels})


def counts(table):
    return table["label"].value_counts().to_dict()


def test_the_held_rows_are_stratified_and_seeded():
    table = table_of(a=300, b=100, c=3)
    rest, held = hold_out(table, 0.1, 0)
    assert counts(held) == {"a": 30, "b": 10, "c": 1}
    assert sorted([*rest.index, *held.index]) == list(table.index)
    assert held.equals(hold_out(table, 0.1, 0)[1])
    assert not held.equals(hold_out(table, 0.1, 1)[1])


def test_a_class_too_small_to_split_stays_with_a_warning(capsys):
    rest, held = hold_out(table_of(a=20, b=20, rare=1), 0.1, 0)
    assert counts(rest)["rare"] == 1 and counts(held) == {"a": 2, "b": 2}
    assert "too small to split" in capsys.readouterr().err
    with pytest.raises(PessimixError, match="No dev set can be held out"):
        hold_out(table_of(a=1, b=1), 0.1, 0)


def test_copies_of_a_text_stay_together_even_when_they_outnumber_the_share():
    table = table_of(a=3, b=3)
    table = pd.concat([table, table.assign(text_a=table["text_a"].str.upper() + " ")] * 10)
    rest, held = hold_out(table, 0.1, 0)
    assert counts(held) == {"a": 20, "b": 20}
    assert not set(held["text_a"].str.strip().str.lower()) & set(rest["text_a"])


def test_pairs_share_neither_text_in_either_place():
    chains = [(f"{i} {j}", f"{i} {j + 1}", label) for i in range(50) for j, label in enumerate("abc")]
    rest, held = hold_out(pd.DataFrame(chains, columns=["text_a", "text_b", "label"]), 0.2, 0)
    assert len(held) == 30
    assert not {*held["text_a"], *held["text_b"]} & {*rest["text_a"], *rest["text_b"]}


def test_a_text_in_every_pair_is_shared_with_a_warning(capsys):
    rest, held = hold_out(table_of(a=50, b=50).assign(text_b="Is this spam?"), 0.1, 0)
    assert counts(held) == {"a": 5, "b": 5} and not set(held["text_a"]) & set(rest["text_a"])
    assert "may share their second text" in capsys.readouterr().err


def test_a_text_repeated_many_times_does_not_shrink_the_held_share():
    table = pd.concat([table_of(a=200, b=200), pd.DataFrame({"text_a": ["thanks"] * 300, "label": "a"})])
    assert counts(hold_out(table, 0.1, 0)[1]) == {"a": 50, "b": 20}


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.tuples(*map(st.sampled_from, ["pqrstu", "uvwxyz", "abc"])), min_size=1, max_size=40))
def test_no_split_loses_a_row_or_a_class_or_shares_a_pair(rows):
    table = pd.DataFrame(rows, columns=["text_a", "text_b", "label"])
    rest, held, _ = split_rows(table, 0.3, 0)
    assert len(rest) + len(held) == len(table) and set(rest["label"]) == set(table["label"])
    assert rest.merge(held, on=["text_a", "text_b"]).empty


def test_a_sample_keeps_proportions_and_every_class():
    table = table_of(a=750, b=250)
    assert counts(sample_rows(table, 100, 0)) == {"a": 75, "b": 25}
    assert sample_rows(table, 100, 0).equals(sample_rows(table, 100, 0))
    assert not sample_rows(table, 100, 0).equals(sample_rows(table, 100, 1))
    assert sample_rows(table, None, 0).equals(table)
    assert counts(sample_rows(table_of(a=1000, b=1, c=1), 10, 0)) == {"a": 8, "b": 1, "c": 1}
    with pytest.raises(PessimixError, match="cannot hold all 2 classes"):
        sample_rows(table, 1, 0)
