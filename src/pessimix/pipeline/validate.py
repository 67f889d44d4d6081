"""Check a task's raw files, and write the tables that every later stage reads."""

from pessimix.config.cards import load_card
from pessimix.data.prepare import prepare
from pessimix.files import read_json
from pessimix.pipeline import paths


def validate(task: str, kind: str) -> None:
    settings = read_json(paths.stamp(task, "data"))
    prepare(load_card(paths.card(task)), kind, paths.raw(task, kind), paths.tables(task, kind), **settings)
