"""One spelling for each label, however it was typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import pandas as pd

from pessimix.errors import warn
from pessimix.names import shorten

MERGES_SHOWN = 5
# The key of a table's `attrs` that lists the names which its reader gave to class numbers.
CLASS_NAMES = "class_names"
_LIST_SEPARATOR = re.compile(r"[#,;|+]")
# Two zeros at most, since 1.000 is a thousand in much of the world.
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]00?")


def label_key(value: object) -> str:
    """Labels with equal keys are one label."""
    return _tidy(unicodedata.normalize("NFKC", str(value))).casefold()


def canonical_labels(values: pd.Series, known: Sequence[str] | None = None) -> pd.Series:
    """Give each label its known spelling or else its commonest, and warn about what changed."""
    values = as_known_numbers(values, known or ())
    counts = values.value_counts().to_dict()
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for value, count in counts.items():
        spellings[label_key(value)][_tidy(value)] += count
    # A tie goes to the last in code point order, which is lower case, whatever the order of the rows.
    chosen = {key: max(found, key=lambda name: (found[name], name)) for key, found in spellings.items()}
    chosen |= {label_key(name): name for name in known or ()}
    exact = set(known or ())
    renamed = {value: value if value in exact else chosen[label_key(value)] for value in sorted(counts)}
    merges = [
        f'"{shorten(value)}" as "{shorten(name)}" ({counts[value]:,} of {len(values):,} rows)'
        for value, name in renamed.items()
        if value != name and name
    ]
    if merges:
        more = f", and {len(merges) - MERGES_SHOWN} more" if len(merges) > MERGES_SHOWN else ""
        warn(f"read the label {', '.join(merges[:MERGES_SHOWN])}{more}.")
    if known is None:
        _warn_of_near_twins(chosen)
        _warn_of_lists(chosen)
    return values.map(renamed).astype(str)


def as_known_numbers(values: pd.Series, known: Sequence[str]) -> pd.Series:
    """A model, a map or a card that knows a file's classes by their numbers gets the numbers."""
    for names in values.attrs.get(CLASS_NAMES, ()):
        numbers = {name: str(number) for number, name in enumerate(names)}
        if set(numbers.values()) <= set(known) and set(numbers.values()) != set(names) and values.isin(names).any():
            return values.map(numbers).fillna(values)
    return values


def _warn_of_lists(names_by_key: dict[str, str]) -> None:
    """A label such as Sci|Tech is let be, unless a part is a label too or the parts also come in another order."""
    parts = {
        key: frozenset(part.strip(" '\"[]{}") for part in _LIST_SEPARATOR.split(key)) - {""} for key in names_by_key
    }
    uses = Counter(parts.values())
    lists = [
        f'"{shorten(names_by_key[key])}"'
        for key, found in sorted(parts.items(), key=lambda item: item[0])
        if len(found) > 1 and (uses[found] > 1 or any(frozenset([part]) in uses for part in found))
    ]
    if lists:
        shown = ", ".join(lists[:MERGES_SHOWN]) + ", …" * (len(lists) > MERGES_SHOWN)
        warn(
            f"these look like lists of labels: {shown}. Each counts as a class of its own. If a row has several "
            'labels, save them as a yes/no column each, or as lists such as ["a", "b"].'
        )


def _warn_of_near_twins(names_by_key: dict[str, str]) -> None:
    """Punctuation can tell classes apart (A, A-), so these are not merged. Yet it is often a slip."""
    first_seen: dict[str, str] = {}
    twins = []
    for key, name in sorted(names_by_key.items()):
        letters = re.sub(r"[\s_.,;:!'\"-]", "", key)
        if any(map(str.isalpha, letters)) and first_seen.setdefault(letters, name) != name:
            twins.append(f'"{shorten(first_seen[letters])}" and "{shorten(name)}"')
    if twins:
        warn(f"the labels {'; '.join(twins[:MERGES_SHOWN])} look alike, but count as different classes.")


def _tidy(value: str) -> str:
    visible = unicodedata.normalize("NFC", value).replace("\u200b", "").replace("\ufeff", "")
    text = " ".join(visible.split())
    number = _WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text
