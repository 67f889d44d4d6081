"""The text that a table keeps of a cell."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from pessimix.cues.cells import cell_text, dotted_paths, loose_text
from pessimix.errors import PessimixError
from pessimix.limits import MAX_CELL_CHARACTERS
from pessimix.names import TRAINS_ONE_LABEL, listed

# Takes a cell as the format gives it, and returns its text or raises ValueError.
Converter = Callable[[Any], str]


def carried_text(cell: Any) -> str:
    """For a column that nobody named. An object becomes JSON, so that a cue can still name a part of it."""
    return loose_text(json.dumps(cell, ensure_ascii=False, default=loose_text) if isinstance(cell, dict) else cell)


def checked_text(cell: Any, name: str, row: object, column: str, convert: Converter = cell_text) -> str:
    try:
        text = convert(cell)
        if len(text) > MAX_CELL_CHARACTERS:
            raise ValueError(f"it has {len(text):,} characters, and the limit is {MAX_CELL_CHARACTERS:,}")
        text.encode()  # JSON can spell half an emoji, which no tokenizer takes
    except ValueError as error:
        problem = "it holds a broken character" if isinstance(error, UnicodeError) else error
        advice = "Mend or remove the row"
        if paths := [path for path in dotted_paths(cell, column) if path != column]:
            advice = f"Name a part of it with a dotted path: {listed(paths)}"
        elif isinstance(cell, list | tuple | set | np.ndarray) and len(cell) > 1 and convert is cell_text:
            advice = TRAINS_ONE_LABEL
        raise PessimixError(f'{name}, row {row}, column "{column}": {problem}. {advice}.') from None
    return text
