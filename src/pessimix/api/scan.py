"""`pessimix.scan`."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from pessimix.config.settings import require_range
from pessimix.cues.texts import Texts
from pessimix.data.dataset import other_columns, segments
from pessimix.data.several_labels import SeveralLabels, require_some
from pessimix.data.tables import Table, labelled_table, require_labels, source_of
from pessimix.data.validation import require_classes
from pessimix.errors import PessimixError, argument
from pessimix.limits import MAX_SEED
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.names import Label, column_key, label_columns, listed
from pessimix.predictors.several_labels import is_several
from pessimix.report.scan_page import write_scan
from pessimix.scanning import DEFAULT_ENCODER
from pessimix.scanning.sample import Sample
from pessimix.scanning.search import FEWEST_ROWS, can_be_searched, search
from pessimix.scanning.several_labels import FEWEST_OF_A_LABEL, EveryLabel, search_several
from pessimix.scanning.suspects import Scanned, SetAside
from pessimix.scanning.wording import summary
from pessimix.terminal import printable

FEW_ROWS = 500


@dataclass(repr=False, kw_only=True)
class Scan(Scanned):
    """What a scan found. It prints as its summary, and can write its own page."""

    def write(self, folder: str | Path) -> None:
        """Write report.html, suspects.json and cues.yaml. Nothing that you wrote or edited in the folder is lost."""
        write_scan(self, Path(folder))

    def to_frame(self) -> pd.DataFrame:
        """A row for each suspect."""
        columns = ["name", "kind", "label", "alone", "words", "repairable"]
        return pd.DataFrame([[getattr(each, column) for column in columns] for each in self.suspects], columns=columns)

    def __repr__(self) -> str:
        return "\n".join(map(printable, summary(self)))

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'


@obeys_trust_remote_code
def scan(
    table: Table,
    *,
    text: str | Sequence[str],
    label: Label,
    ignore: str | Sequence[str] = (),
    encoder: str | Path = DEFAULT_ENCODER,
    seed: int = 0,
    trust_remote_code: bool = False,
) -> Scan:
    """List what gives the label away in one table, and looks as if it should not. It needs no model.

    `label` is a column of classes or of lists, or several yes/no columns. `ignore` names columns to leave out. The
    `encoder` reads single words for their meaning, so it must know the table's language.
    """
    require_range(argument("seed"), seed, 0, MAX_SEED)
    text_columns, source = [text] if isinstance(text, str) else list(text), source_of(table, "The table")
    named = label_columns(label)
    several = SeveralLabels.read(table, text_columns, named, source) if is_several(table, named) else None
    rows = several.rows if several else _labelled(table, text_columns, named[0], source)
    columns = other_columns(rows)
    ignorable = [*columns, *(several.labels if several else ())]  # a column named after a label is left out anyway
    ignored = _named_columns([ignore] if isinstance(ignore, str) else ignore, ignorable, source)
    texts = Texts(segments(rows), {name: cells for name, cells in columns.items() if name not in ignored})

    def meaning(words: Sequence[str]) -> np.ndarray:
        from pessimix.model.meaning import embed  # which takes seconds, so mistakes are refused before it

        return embed(str(encoder), words)

    sample: Sample
    if several:
        require_some(several.labels, source)
        sample = every = EveryLabel.of_marks(texts, several.marks, text_columns, meaning, seed)
        _require_searchable(len(sample.texts) >= FEWEST_ROWS, sample, source, "")
        suspects, fair, set_aside = search_several(every, texts, several.marks)
        labels = list(dict.fromkeys([*(suspect.label for suspect in suspects), *several.labels]))
        too_rare = [each for each in labels if each not in every.marks]
    else:
        gold, classes = pd.factorize(rows["label"], sort=True)
        sample = Sample.of(texts, gold, labels := list(classes), text_columns, meaning, seed)
        _require_searchable(can_be_searched(sample), sample, source, ", with two labels that each have two or more")
        (suspects, fair, set_aside), too_rare = search(sample, texts, gold), []
    return Scan(
        suspects=suspects,
        probably_fair=fair,
        set_aside=[*set_aside, *(SetAside(name, "was left out, as you asked") for name in ignored)],
        notes=_notes(len(sample.texts), len(texts), too_rare),
        source=Path(source_of(table, "the table")).name,
        rows=len(texts),
        text_columns=text_columns,
        label_column=named[0],
        labels=labels,
        label_columns=named,
        several=bool(several),
    )


def _labelled(table: Table, text: Sequence[str], label: str, source: str) -> pd.DataFrame:
    if (rows := labelled_table(table, text, label, source)).empty:
        raise PessimixError(f"{source} has no rows. Check that it is the right file.")
    require_labels(rows["label"], source)
    require_classes(rows, source, sorted(set(rows["label"])), is_train=True)
    return rows


def _require_searchable(is_enough: bool, sample: Sample, source: str, also: str) -> None:
    if not is_enough:
        raise PessimixError(
            f"{source} has {len(sample.texts):,} different texts. A scan needs at least {FEWEST_ROWS}{also}."
        )


def _named_columns(names: Sequence[str], columns: list[str], source: str) -> list[str]:
    by_key = {column_key(column): column for column in columns}
    if unknown := [name for name in names if column_key(name) not in by_key]:
        raise PessimixError(
            f'{argument("ignore")} names "{unknown[0]}", but beside its texts and its label, the columns of {source} '
            f"are {listed(columns)}."
        )
    return list(dict.fromkeys(by_key[column_key(name)] for name in names))


def _notes(read: int, rows: int, too_rare: Sequence[str]) -> list[str]:
    notes = []
    if too_rare:
        notes.append(f"Not searched, as under {FEWEST_OF_A_LABEL} texts have the label or lack it: {listed(too_rare)}.")
    if read < 0.9 * rows:
        notes.append(f"It searched {read:,} of the rows: a repeated text counts once, and a large table is sampled.")
    if read < FEW_ROWS:
        notes.append("With so few rows, only a strong shortcut can show.")
    return notes
