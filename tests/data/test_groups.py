import pandas as pd
import pytest

from pessimix.data.groups import group_names, rows_by_group


def sizes(values):
    return [(name, len(rows)) for name, rows in rows_by_group(map(str, values)).items()]


def test_each_value_is_a_group_and_so_is_the_empty_cell():
    groups = rows_by_group(["south", " ", "north ", "", "north"])
    assert {name: list(rows) for name, rows in groups.items()} == {"(empty)": [1, 3], "north": [2, 4], "south": [0]}
    assert rows_by_group([]) == {}


def test_many_numbers_are_cut_into_bands_in_their_own_order():
    ages = [*(float(age) for age in range(104, 4, -1)), "", "NA"]
    bands = ["5 to 24", "25 to 44", "45 to 64", "65 to 84", "85 to 104"]
    assert sizes(ages) == [*((band, 20) for band in bands), ("(empty)", 1), ("NA", 1)]
    assert group_names(map(str, ages))[0] == "85 to 104"


def test_a_value_that_most_rows_have_is_a_band_of_its_own():
    shares = [number / 90 for number in range(30, 61)]
    assert sizes([0] * 300 + shares) == [("0", 300), ("0.3333 to 0.6666", 31)]
    assert sizes([1] * 300 + shares) == [("0.3333 to 0.6666", 31), ("1", 300)]


def test_many_dates_are_cut_into_bands():
    found = sizes(pd.date_range("2024-01-01", periods=50))
    assert (len(found), found[0], found[-1]) == (5, ("2024-01-01 to 2024-01-10", 10), ("2024-02-10 to 2024-02-19", 10))


@pytest.mark.parametrize("values", [range(20), [f"{n:03}" for n in range(50)], [f"shop {n}" for n in range(50)]])
def test_ratings_codes_and_names_keep_a_group_each(values):
    assert dict(sizes(values)) == dict.fromkeys(map(str, values), 1)
