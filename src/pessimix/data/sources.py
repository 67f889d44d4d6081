"""Choosing each set's source, and fetching its raw file."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from pessimix.config.cards import DIAGNOSIS, Source, Split, TaskCard
from pessimix.data import demo
from pessimix.data.class_folders import class_files, copy_class_folders
from pessimix.errors import PessimixError
from pessimix.files import file_sha256, fingerprint, write_json

MANIFEST = "manifest.json"
WAY_ROUND = "With no connection, give a folder that holds the card's offline files: make repro DATA=folder."


def sets_of(card: TaskCard, kind: str) -> Mapping[str, Split]:
    if kind not in ("iid", "ood", DIAGNOSIS):
        raise ValueError(f'kind is "iid", "ood" or "{DIAGNOSIS}", not "{kind}"')
    if kind == DIAGNOSIS:
        return {DIAGNOSIS: card.diagnosis} if card.diagnosis else {}
    return card.splits if kind == "iid" else card.ood


def describe_inputs(card: TaskCard, kind: str, root: Path, data_folder: Path | None) -> dict[str, Any]:
    """All that decides the tables of this kind, so that a stage reruns exactly when it changes."""

    def describe(name: str, split: Split) -> dict[str, Any]:
        source_name, source = _choose(name, split, data_folder)
        path = _local_path(name, source, root, data_folder)
        return {
            **split.model_dump(exclude={"sources", "use"}),
            "source_name": source_name,
            "source": source.model_dump(exclude_defaults=True, exclude={"file", "offline", "url", "merge"}),
            "origin": describe_source(source),
            "address": fingerprint(source.url),
            "sha256": _sha256(source, path) if path else None,
            "parts": [describe(f"{name}/{key}", part) for key, part in source.merge.items()],
        }

    sets = {name: describe(name, split) for name, split in sets_of(card, kind).items()}
    described = {"text": card.text, "labels": _classes(card, data_folder), "sets": sets}
    return {**described, "credit": card.credit} if kind == "iid" else described


def download(card: TaskCard, kind: str, root: Path, data_folder: Path | None, out: Path) -> None:
    """Put each set's raw file under `out`, beside a manifest that says which source it came from."""

    def fetch(name: str, split: Split) -> dict[str, Any]:
        source_name, source = _choose(name, split, data_folder)
        if parts := {key: fetch(f"{name}/{key}", part) for key, part in source.merge.items()}:
            return {"source": source_name, "parts": parts, "sha256": fingerprint(parts)}
        local = _local_path(name, source, root, data_folder)
        target = out / name / ("classes" if local and local.is_dir() else _file_name(source))
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            _fetch(name, source, local, target)
            sha256 = _verified_sha256(source, target)
        except BaseException:
            _remove(target)
            raise
        return {"source": source_name, "file": f"{name}/{target.name}", "sha256": sha256}

    sets = {name: fetch(name, split) for name, split in sets_of(card, kind).items()}
    write_json(out / MANIFEST, {"labels": _classes(card, data_folder), "sets": sets})


def describe_source(source: Source) -> str:
    """The source in words, for messages and reports. It shows no absolute path, password or URL's query."""
    if source.demo:
        return "synthetic rows from the demo generator"
    if source.merge:
        return f"a merge of {' and '.join(source.merge)}"
    if source.hub:
        return f"hub:{source.hub}"
    if source.url:
        return _without_secrets(source.url)
    path = Path(source.file or source.offline or "")
    shown = path.name if path.is_absolute() else path.as_posix()
    return f"{shown} in the data folder" if source.offline else shown


def _without_secrets(url: str) -> str:
    try:
        parts = urlsplit(url)
        _ = parts.port  # raises where a /, ? or # in the password hides where it ends
    except ValueError:
        return "the card's url"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _choose(name: str, split: Split, data_folder: Path | None) -> tuple[str, Source]:
    chosen = split.use or next(iter(split.sources))
    if data_folder is None or not split.sources[chosen].is_download:
        return chosen, split.sources[chosen]
    for source_name, source in split.sources.items():
        if source.offline:
            return source_name, source
    raise PessimixError(
        f'A data folder replaces downloads, but the card names no file in it for the set "{name}" '
        f"({describe_source(split.sources[chosen])}). Add a source with `offline: FILE` to that set."
    )


def _classes(card: TaskCard, data_folder: Path | None) -> list[str]:
    """The card's labels that the chosen train source can produce."""
    produced = _choose("train", card.train, data_folder)[1].label_names.values()
    return [label for label in card.labels if not produced or label in produced]


def _local_path(name: str, source: Source, root: Path, data_folder: Path | None) -> Path | None:
    if source.file:
        path, remedy = root / source.file, "Paths in a card start at the project's root."
    elif source.offline and data_folder:
        path, remedy = root / data_folder / source.offline, "Put it there, or give another data folder."
    elif source.offline:
        raise PessimixError(
            f'The set "{name}" is {describe_source(source)}, but none was given. Run make repro DATA=folder.'
        )
    else:
        return None
    if not path.exists():
        raise PessimixError(f'The set "{name}" needs the file {path}, which does not exist. {remedy}')
    return path


def _file_name(source: Source) -> str:
    """The raw file's name keeps the ending, which tells its format."""
    if source.demo or source.hub:
        return "rows.jsonl" if source.demo else "rows.parquet"
    path = unquote(urlsplit(_without_secrets(source.url)).path) if source.url else source.file or source.offline or ""
    return "rows" + "".join(PurePosixPath(path).suffixes[-2:])


def _fetch(name: str, source: Source, local: Path | None, target: Path) -> None:
    if local and local.is_dir():
        _remove(target)
        copy_class_folders(describe_source(source), local, target)
    elif local:
        shutil.copyfile(local, target)
    elif source.demo:
        rows = demo.generate(source.demo.rows, source.demo.seed, source.demo.shortcuts == "hold")
        target.write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())
    elif source.hub:
        from pessimix.data.arrow_tables import save_hub_split

        try:
            save_hub_split(source.hub, target)  # `datasets` shows its own progress bars
        except PessimixError as error:
            raise PessimixError(f"{error} {WAY_ROUND}") from None
    elif source.url:
        from pessimix.data.downloads import DownloadFailed, fetch_url

        try:
            fetch_url(name, source.url, target)
        except DownloadFailed as error:
            raise PessimixError(
                f'Could not download the set "{name}" from {describe_source(source)}: {error}. Fetch it '
                f"another way and name it in the card with `file:`. {WAY_ROUND}"
            ) from None


def _remove(target: Path) -> None:
    if target.is_dir():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)


def _sha256(source: Source, path: Path) -> str:
    if not path.is_dir():
        return file_sha256(path)
    files = {file.as_posix(): file_sha256(path / file) for file in class_files(describe_source(source), path)}
    return hashlib.sha256(json.dumps(files).encode()).hexdigest()


def _verified_sha256(source: Source, path: Path) -> str:
    found = _sha256(source, path)
    if source.sha256 and found != source.sha256.lower():
        raise PessimixError(
            f"{describe_source(source)} should have the sha256 {source.sha256}, but has {found}. Fetch it "
            "again or, if you trust the changed file, put the new checksum in the card."
        )
    return found
