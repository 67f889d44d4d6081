"""checksums.json: the SHA-256 of each weights file of a saved model.

Damage to a JSON file shows when it is parsed, and users may edit those. Damaged weights still load, and answer wrongly.
"""

from pathlib import Path

from pessimix.errors import PessimixError
from pessimix.files import file_sha256, read_json, write_json

FILE_NAME = "checksums.json"


def write_checksums(folder: Path) -> None:
    write_json(folder / FILE_NAME, {path.name: file_sha256(path) for path in sorted(folder.glob("*.safetensors"))})


def verify_checksums(folder: Path) -> None:
    """A model that version 0.1 saved has none, and passes."""
    path = folder / FILE_NAME
    if not path.exists():
        return
    try:
        expected = dict(read_json(path))
    except (ValueError, TypeError, RecursionError) as error:
        raise PessimixError(f"{path} is damaged ({error}). Copy the model again.") from error
    present = {weights.name: weights for weights in folder.glob("*.safetensors")}
    for name, checksum in expected.items():
        if name not in present:
            raise PessimixError(f"{folder} has no {name}. Copy the model again.")
        if file_sha256(present[name]) != checksum:
            raise PessimixError(
                f"{present[name]} is not the file that was saved: its checksum differs. Copy the model again. "
                f"If you changed the weights on purpose, delete {FILE_NAME}."
            )
