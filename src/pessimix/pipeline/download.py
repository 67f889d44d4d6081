"""Fetch, copy or generate a task's raw files."""

from pathlib import Path

from pessimix.config.cards import load_card
from pessimix.data import sources
from pessimix.pipeline import paths


def download(task: str, kind: str) -> None:
    sources.download(load_card(paths.card(task)), kind, Path(), paths.offline_folder(), paths.raw(task, kind))
