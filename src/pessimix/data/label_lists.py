"""A column whose cells are lists of labels, whether they are kept as lists or were saved as text."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from pessimix.cues.cells import cell_text
from pessimix.cues.entry import FLAGS
from pessimix.data.labels import label_key

Items = tuple[str, ...]
LISTS = (list, tuple, set, frozenset, np.ndarray)

# What pandas writes for a list, a tuple, a set or an array, which has spaces for commas. JSON is like the first.
_VALUE = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++(?:\.\d*+)?(?:e[-+]\d++)?|[Tt]rue|[Ff]alse"""
_ITEM = re.compile(rf"(?:np\.\w++\()?({_VALUE})\)?")
_ITEMS = rf"\s*+(?:(?:np\.\w++\((?:{_VALUE})\)|(?:{_VALUE}))(?:\s*+,\s*+|\s++|(?=[\])}}])))*+"
_WRITTEN_LIST = re.compile(rf"\[{_ITEMS}\]|\({_ITEMS}\)|\{{{_ITEMS}\}}|set\(\)")


def holds_lists(cells: Sequence[Any]) -> bool:
    """Lists of one item each are how labelling tools export one label, and "[0, 5]", "[6, 9]" are two classes."""
    if kept := [cell for cell in cells if isinstance(cell, LISTS)]:
        return any(len(cell) != 1 for cell in kept)
    counts = Counter(cell for cell in cells if isinstance(cell, str) and cell.strip())
    texts = list(filter(is_written_list, counts))
    if 2 * sum(map(counts.__getitem__, texts)) <= counts.total():
        return False
    lists = list(map(_read, texts))
    lengths = set(map(len, lists))
    are_ranges = lengths == {2} and not re.search("['\"]", "".join(texts)) and not are_flags(lists)
    return bool(lengths - {1}) and not are_ranges


def is_written_list(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_WRITTEN_LIST.fullmatch(cell.strip()))


def items_of(cell: Any) -> Items | None:
    """None for a blank cell. A cell that is no list holds one item."""
    if isinstance(cell, LISTS):
        return tuple(map(cell_text, cell))
    text = cell_text(cell).strip()
    return _read(text) if is_written_list(text) else (text,) if text else None


def flag_of(text: str) -> bool | None:
    return FLAGS.get(label_key(text).removesuffix("."))  # NumPy prints 1.0 as "1."


def are_flags(lists: Sequence[Items]) -> bool:
    """Whether the lists have a yes or no for every label, in place of the labels' names."""
    is_even = len(set(map(len, lists))) == 1 and len(lists[0]) > 1
    return is_even and all(flag_of(item) is not None or is_fraction(item) for item in set().union(*lists))


def is_fraction(text: str) -> bool:
    return bool(re.fullmatch(r"0?[.,]\d*[1-9]\d*|\d(\.\d+)?e-\d+", text.strip()))


def _read(text: str) -> Items:
    return tuple(_unquoted(item) if item[0] in "'\"" else item for item in _ITEM.findall(text))


def _unquoted(item: str) -> str:
    try:  # JSON spells an emoji as two halves
        return ast.literal_eval(item.replace(r"\/", "/")).encode("utf-16", "surrogatepass").decode("utf-16")
    except (SyntaxError, ValueError):
        return item[1:-1]
