import csv
import random

import pytest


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
