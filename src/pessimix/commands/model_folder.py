"""The folder that a command writes a model into: claimed before any work, and filled at the end."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pessimix.errors import PessimixError, inform
from pessimix.files import fingerprint, folder_hashes, read_json, write_json
from pessimix.folders import Stamps, Target
from pessimix.installation import code_fingerprint
from pessimix.model.manifest import DISCOUNT_FILE, FILE_NAME, Manifest
from pessimix.model.model_card import CARD_FILE, may_be_edited

USUAL_FILES = {
    FILE_NAME, DISCOUNT_FILE, CARD_FILE, "config.json", "model.safetensors", "head.safetensors", "tokenizer.json",
    "tokenizer_config.json", "checksums.json",
}  # fmt: skip
# A model that has other files, or no manifest, lists its files here, so that --overwrite can tell them from a user's.
FILE_LIST = "pessimix-files.json"


class Saveable(Protocol):
    def save_pretrained(self, folder: Path, /) -> object: ...


@dataclass
class ModelFolder:
    target: Target
    replaced: Stamps | None  # None in a process that only helps another to train
    used_checkpoints: bool = False

    def checkpoints(self, encoder: str | None = None) -> Path:
        """A folder that outlasts an interruption, and goes once the model is saved.

        It is another one after a change to Pessimix, or to the files of an `encoder` that is a folder.
        """
        self.used_checkpoints = True
        return self.target.resume / fingerprint([code_fingerprint(), encoder and folder_hashes(Path(encoder))])

    def save(self, model: Saveable) -> None:
        if self.replaced is None:
            return
        with self.target.replacing(self.replaced) as folder:
            model.save_pretrained(folder)
            names = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}
            if FILE_NAME not in names or names - USUAL_FILES:
                write_json(folder / FILE_LIST, sorted(names))
        if self.used_checkpoints:
            shutil.rmtree(self.target.resume, ignore_errors=True)
        manifest = Manifest.saved_in(self.target.path)
        inform(f"Saved {self.target.given}. {manifest.describe() if manifest else ''}".rstrip())


@contextmanager
def claim_model_folder(out: Path, overwrite: bool, flag: str = "--out") -> Iterator[ModelFolder]:
    """Refuse at once a folder that the model could not be saved in, and keep other commands out of it."""
    if out.is_file() or out.resolve() == Path.cwd():
        raise PessimixError(
            f"{out} is {'a file' if out.is_file() else 'the working folder'}. Give {flag} a new folder."
        )
    target = Target(out)
    if os.environ.get("RANK", "0") != "0":  # under `accelerate launch`, every process ends with the same model
        yield ModelFolder(target, None)
        return
    with target.locked():
        kept = {path.name for path in out.glob("README.kept-*.md")}  # cards that an earlier --overwrite set aside
        ours = _written_by_pessimix(out) | kept
        if other := next((name for name in target.contents() if name not in ours), None):
            raise PessimixError(f"{out} holds other files, such as {other}. Give {flag} a new folder.")
        if (replaced := target.stamps()) and not overwrite:
            raise PessimixError(f"{out} holds a model. Give {flag} a new folder, or replace it with --overwrite.")
        if (out / CARD_FILE).is_file() and may_be_edited(out / CARD_FILE):
            kept.add(CARD_FILE)
        try:
            yield ModelFolder(target, {name: stamp for name, stamp in replaced.items() if name not in kept})
        finally:
            for folder in (*target.resume.glob("*"), target.resume):
                with suppress(OSError):  # unless it holds a checkpoint
                    folder.rmdir()


def _written_by_pessimix(folder: Path) -> set[str]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return {FILE_LIST, *read_json(folder / FILE_LIST)}
    return USUAL_FILES if Manifest.saved_in(folder) else set()
