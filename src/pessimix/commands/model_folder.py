"""The folder that a command may write a model into."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pessimix.errors import PessimixError, inform
from pessimix.files import new_folder
from pessimix.model.manifest import DISCOUNT_FILE, FILE_NAME, Manifest

if TYPE_CHECKING:
    from pessimix.predictors.classifier import Classifier

MODEL_FILES = {
    FILE_NAME, DISCOUNT_FILE, "README.md", "config.json", "model.safetensors", "head.safetensors", "tokenizer.json",
    "tokenizer_config.json",
}  # fmt: skip


def require_free(out: Path, overwrite: bool) -> None:
    if out.is_file() or out.resolve() == Path.cwd():
        raise PessimixError(f"{out} is {'a file' if out.is_file() else 'the working folder'}. Give --out a new folder.")
    names = {path.name for path in out.iterdir()} if out.exists() else set()
    foreign = sorted(names - MODEL_FILES)
    if foreign or (names and FILE_NAME not in names):
        raise PessimixError(
            f"{out} holds other files, such as {(foreign or sorted(names))[0]}. Give --out a new folder."
        )
    if names:
        Manifest.read(out)
        if not overwrite:
            raise PessimixError(f"{out} holds a model. Give --out a new folder, or replace it with --overwrite.")


def save_model(model: Classifier, out: Path) -> None:
    with new_folder(out.resolve()) as folder:
        model.save_pretrained(folder)
    inform(f"Saved {out}. {model!r}")
    if model.discount:
        inform(model.discount.describe())
