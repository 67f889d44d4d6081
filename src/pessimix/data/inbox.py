"""A synthetic table of support tickets to try Pessimix on, in which the source gives the queue away.

`python -m pessimix.data.inbox` writes it as CSV files.
"""

import random
import sys
from pathlib import Path

import pandas as pd

# A ticket's subject either settles its queue or only hints at it. The source outweighs a hint, so a model learns both.
SURE = {
    "billing": ["invoice", "refund", "payment", "bill", "charge", "receipt", "fee", "price"],
    "bug": ["crash", "error", "glitch", "bug", "malfunction", "fault", "failure", "defect"],
}
HINTS = {
    "billing": ["subscription", "purchase", "order", "renewal", "account", "contract"],
    "bug": ["software", "app", "patch", "update", "plugin", "program"],
}
SHARE_SURE, SHARE_HINTED_RIGHTLY = 0.3, 0.8
USUAL_SOURCE = {"billing": "email", "bug": "chat"}

REQUESTS = [
    "I need help with", "I have a question about", "Can you look into", "I do not understand", "Please check",
    "Can someone explain", "I am writing about", "We are worried about", "Who can tell me about", "Please sort out",
]  # fmt: skip
WHICH = ["the", "this", "that", "the latest", "the last", "the new", "the first", "the second"]
WHEN = ["from Monday", "of last week", "on my phone", "at our office", "in March", "today", "again", "soon", "now"]
REMARKS = [
    "It is urgent", "My whole team is waiting", "I asked once before", "We leave on Friday", "My manager wants to know",
    "There is no hurry", "I can send more details", "The help pages say nothing", "A colleague saw it too",
    "I have been waiting for days", "You may call me", "We have used you for years",
]  # fmt: skip
GREETINGS = {
    "email": ["Dear support,", "Dear team,", "Good morning,", "Hello,"],
    "chat": ["hey", "hi", "hey there", "ok so"],
}
ENDINGS = {"email": ["Kind regards", "Best regards", "Sincerely", "Thank you"], "chat": ["thx", "pls", "ty", "cheers"]}

FILES = {"train.csv": (3000, 0.92), "test.csv": (1500, 0.92), "later.csv": (1500, 0.5)}


def inbox(rows: int = 4500, usual: float = 0.92, seed: int = 0) -> pd.DataFrame:
    """Tickets with an `id`, a `body`, a `source` and a `queue`. A share `usual` come by their queue's usual source."""
    draw = random.Random(seed)
    tickets: dict[str, tuple[int, str, str, str]] = {}  # by body, so that none stands twice
    while len(tickets) < rows:
        queue, other = draw.sample(list(SURE), 2)
        source = USUAL_SOURCE[queue if draw.random() < usual else other]
        hints = HINTS[queue if draw.random() < SHARE_HINTED_RIGHTLY else other]
        subject = draw.choice(SURE[queue] if draw.random() < SHARE_SURE else hints)
        request = " ".join([draw.choice(REQUESTS), draw.choice(WHICH), subject, draw.choice(WHEN)])
        greeting, remark, ending = map(draw.choice, (GREETINGS[source], REMARKS, ENDINGS[source]))
        email, chat = f"{greeting} {request}. {remark}. {ending}.", f"{greeting} {request}, {remark} {ending}".lower()
        body = email if source == "email" else chat
        tickets.setdefault(body, (len(tickets) + 1, body, source, queue))
    return pd.DataFrame(list(tickets.values()), columns=["id", "body", "source", "queue"])


if __name__ == "__main__":
    if taken := [name for name in FILES if Path(name).exists()]:
        sys.exit(f"{taken[0]} exists already. Run this in an empty folder.")
    for seed, (name, (rows, usual)) in enumerate(FILES.items()):
        inbox(rows, usual, seed).to_csv(name, index=False)
    print("Wrote synthetic tickets. The source gives the queue away in train.csv and test.csv, but not in later.csv.")
