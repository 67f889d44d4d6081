"""An audit of one prompt and a comparison of two, on a real server and synthetic tickets.

OPENAI_BASE_URL=http://127.0.0.1:8000/v1 python benchmarks/prompted.py MODEL FOLDER [--rows 100]

The prompts are those of docs/how-to/prompted-model.md, which starts the server. FOLDER gets the pages and the answers.
"""

import argparse
import re
from pathlib import Path

import yaml

import pessimix
from pessimix.console import showing_messages
from pessimix.data.inbox import inbox

HOW_TO = Path(__file__).parents[1] / "docs/how-to/prompted-model.md"
CUES = {"chat": ["hey", "thx", "pls"], "source": {"column": "source"}}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=100)
    given = parser.parse_args()
    given.folder.mkdir(exist_ok=True)
    prompts = [given.folder / name for name in ("judge.yaml", "judge-2.yaml")]
    for path, text in zip(prompts, re.findall(r"(?s)```yaml\n(.*?)```", HOW_TO.read_text("utf-8")), strict=True):
        # One at a time, since a server on one core answers no more.
        path.write_text(yaml.safe_dump(yaml.safe_load(text) | {"model": given.model, "concurrency": 1}))
    rows, shared = inbox(given.rows, usual=0.5), {"text": "body", "label": "queue", "cache": given.folder / "answers"}

    found = pessimix.audit(prompts[0], iid=rows, cues=CUES, **shared)
    found.write(given.folder / "audit")
    proof = pessimix.compare(*prompts, rows, cues=CUES, **shared)
    proof.write(given.folder / "proof")
    print(found, proof, *(pessimix.evaluate(path, rows, **shared) for path in prompts), sep="\n\n")


if __name__ == "__main__":
    with showing_messages():
        main()
