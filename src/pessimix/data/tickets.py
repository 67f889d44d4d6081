"""Synthetic support tickets whose shortcut is a word. At first nearly all that say Android are bugs, later not."""

import random
from pathlib import Path

import pandas as pd

PROBLEMS = {
    "billing": [
        "I was charged twice", "my invoice is wrong", "the refund never came", "my card was declined",
        "the price went up", "I cannot find my receipt", "my discount is missing", "the renewal cost too much",
    ],
    "bug": [
        "the app crashes", "the screen stays blank", "search returns an error", "uploads get stuck",
        "the page freezes", "sync keeps failing", "a button does nothing", "the menu will not open",
    ],
}  # fmt: skip
OPENINGS = ["", "Hello, ", "Hi, ", "Since Monday ", "Today ", "Once more ", "Sorry, but ", "Yesterday "]
CLOSINGS = ["", " Please help.", " Thanks.", " Can you check?", " What should I do?", " This is urgent."]
OTHER_PLACES = ["", "", " on my laptop", " on the website", " on my tablet"]
MISLEADING = 0.15  # the share of tickets whose words sound like the other queue, so that a shortcut is worth learning
ANDROID_AT_FIRST, ANDROID_LATER = {"billing": 0.02, "bug": 0.7}, {"billing": 0.36, "bug": 0.36}
FILES = {
    "train.csv": (3000, ANDROID_AT_FIRST),
    "test.csv": (1000, ANDROID_AT_FIRST),
    "later.csv": (1000, ANDROID_LATER),
    "latest.csv": (1000, ANDROID_LATER),
}


def write_tickets(folder: str | Path = ".") -> None:
    """Write four CSV files with the columns `body` and `queue`, which share no text. None may exist yet."""
    draw, seen = random.Random(0), set()
    for name, (count, android) in FILES.items():
        rows: list[tuple[str, str]] = []
        while len(rows) < count:
            queue, other = draw.sample(list(PROBLEMS), 2)
            problem = draw.choice(PROBLEMS[other if draw.random() < MISLEADING else queue])
            place = " on Android" if draw.random() < android[queue] else draw.choice(OTHER_PLACES)
            body = f"{draw.choice(OPENINGS)}{problem}{place}.{draw.choice(CLOSINGS)} Account {draw.randrange(10_000)}."
            if body not in seen:
                seen.add(body)
                rows.append((body, queue))
        pd.DataFrame(rows, columns=["body", "queue"]).to_csv(Path(folder, name), index=False, mode="x")
