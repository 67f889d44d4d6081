"""From raw files to the validated, split and sampled tables that every later stage reads."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.config.cards import SPLITS, OodSet, Split, TaskCard
from pessimix.data.card_tables import read_source
from pessimix.data.clusters import CLUSTER
from pessimix.data.dataset import Dataset, SetInfo
from pessimix.data.merging import SOURCE_COLUMN, merged, taken
from pessimix.data.sources import MANIFEST, describe_source, sets_of
from pessimix.data.splitting import sample_rows, split_rows
from pessimix.data.validation import validate
from pessimix.errors import PessimixError, warn
from pessimix.files import read_json

Tables = dict[str, pd.DataFrame]


def prepare(
    card: TaskCard,
    kind: str,
    raw: Path,
    out: Path,
    *,
    max_train_rows: int | None,
    max_eval_rows: int | None,
    dev_fraction: float = 0.1,
    separate_test: bool = True,
    seed: int = 0,
) -> None:
    """Write out/<set>.parquet and out/dataset.json. Whole files are validated, before any sampling."""
    classes, tables, infos = _read_sets(card, kind, raw)
    if kind == "iid":
        checks = validate(tables, {name: info.source for name, info in infos.items()}, classes)
        _complete_splits(tables, infos, dev_fraction, separate_test, seed)
    else:
        checks = []
        for name, info in infos.items():
            checks += validate({name: tables[name]}, {name: info.source}, info.labels)
    sets = {}
    for name in SPLITS if kind == "iid" else infos:
        whole, notes = tables[name], infos[name].notes
        tables[name] = sample_rows(whole, max_train_rows if name == "train" else max_eval_rows, seed)
        if len(tables[name]) < len(whole):
            notes = [*notes, f"A seeded, stratified sample of {len(tables[name]):,} of {len(whole):,} rows."]
        sets[name] = replace(infos[name], rows=len(tables[name]), notes=notes)
    Dataset(out, card.text, classes, sets, checks).save(tables)


def _read_sets(card: TaskCard, kind: str, raw: Path) -> tuple[list[str], Tables, dict[str, SetInfo]]:
    manifest = read_json(raw / MANIFEST)
    classes = manifest["labels"]
    tables, infos = {}, {}
    for name, split in sets_of(card, kind).items():
        fetched = manifest["sets"][name]
        source = split.sources[fetched["source"]]
        # An in-distribution split is scored like an OOD set that changes nothing.
        scoring = split if isinstance(split, OodSet) else OodSet(sources=split.sources, credit=card.credit)
        labels = scoring.labels or classes
        tables[name], notes = _read_set(raw, fetched, split, card.text, labels, scoring.extra_columns)
        if scoring.cluster:
            tables[name][CLUSTER] = tables[name][scoring.cluster]
        infos[name] = SetInfo(
            title=scoring.title or name,
            rows=len(tables[name]),
            labels=labels,
            label_map=scoring.map_from(classes),
            groups=scoring.groups,
            source=describe_source(source),
            sha256=fetched["sha256"],
            credit=scoring.credit,
            notes=notes,
        )
    return classes, tables, infos


def _read_set(
    raw: Path, fetched: dict[str, Any], split: Split, text: list[str], labels: list[str], groups: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    source = split.sources[fetched["source"]]
    notes, parts = [source.note] * bool(source.note), {}
    if not source.merge:
        table, left_out = read_source(raw / fetched["file"], source, text, labels, groups)
        return table, notes + left_out
    for name, part in source.merge.items():
        own, in_files = fetched["parts"][name], [group for group in groups if group != SOURCE_COLUMN]
        table, own_notes = _read_set(raw, own, part, text, labels, in_files)
        origin = describe_source(part.sources[own["source"]])
        parts[name] = taken(table, part.take, origin)
        notes += [f"{name}: {len(parts[name]):,} of the {len(table):,} rows of {origin}.", *own_notes]
    return merged(parts, groups), notes


def _complete_splits(
    tables: Tables, infos: dict[str, SetInfo], dev_fraction: float, separate_test: bool, seed: int
) -> None:
    """Add the dev and test sets that the card does not give."""

    def derive(name: str, parent: str, fraction: float, remedy: str) -> None:
        whole, info = tables[parent], infos[parent]
        tables[parent], tables[name], warnings = split_rows(whole, fraction, seed)
        if tables[name].empty:
            raise PessimixError(
                f"The {len(whole):,} {parent} rows from {info.source} are too few to hold out a {name} set. "
                f"Add rows, {remedy}."
            )
        for warning in warnings:
            warn(f"{name} set: {warning}")
        share = f"{len(tables[name]):,} of {len(whole):,} rows"
        notes = [*info.notes, f"Held out from {parent}: {share}, seeded and stratified.", *warnings]
        infos[name] = replace(info, title=name, notes=notes)
        infos[parent] = replace(info, notes=[*info.notes, f"{share} were held out as {name}."])

    if "dev" not in tables:
        derive("dev", "train", dev_fraction, "or give the card a dev set")
    if "test" in tables:
        return
    if separate_test:
        derive("test", "dev", 0.5, "give the card a test set, or set separate_test to false")
    else:
        tables["test"] = tables["dev"]
        notes = [*infos["dev"].notes, "The same rows as dev, which also chose the model."]
        infos["test"] = replace(infos["dev"], title="test", notes=notes)
