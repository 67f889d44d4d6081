import csv
import random
import sys
from typing import NamedTuple

import pytest

from pessimix.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(monkeypatch, capsys):
    """The real entry point, in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pessimix", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def reviews(tmp_path_factory):
    """Synthetic reviews whose first word gives the label away."""
    path, generator = tmp_path_factory.mktemp("reviews") / "reviews.csv", random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "review", "stars"])
        for number in range(300):
            word, stars = [("good", "high"), ("bad", "low"), ("cat", "none")][number % 3]
            filler = " ".join(generator.choices(["the", "a", "film", "dog", "is", "was", "very"], k=7))
            writer.writerow([f"{number:03}", f"{word} {filler}", stars])
    return path
