"""Running a model over a file of any size, in bounded memory."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pessimix.errors import warn
from pessimix.progress import progress

if TYPE_CHECKING:
    import pandas as pd

    from pessimix.model.predictions import Predictions


@contextmanager
def read_through(chunks: Iterable[pd.DataFrame]) -> Iterator[tuple[int, Iterator[pd.DataFrame]]]:
    """Yield the row count and the chunks, once all have been read: a bad last row must not cost an hour's work."""
    with tempfile.TemporaryFile() as spool:
        sizes = []
        for chunk in chunks:
            pickle.dump(chunk, spool)
            sizes.append(len(chunk))
        spool.seek(0)
        yield sum(sizes), (pickle.load(spool) for _ in sizes)


def run_model(
    folder: Path, rows: int, chunks: Iterable[pd.DataFrame], columns: Sequence[str]
) -> Iterator[tuple[pd.DataFrame, Predictions, list[bool]]]:
    """Each chunk with its predictions, and which of its rows were truncated."""
    from pessimix.model.classifier import Classifier

    classifier = Classifier.from_pretrained(folder)
    cut = empty = 0
    with progress("Predicting", rows) as advance:
        for chunk in chunks:
            segments = [chunk[column].tolist() for column in columns]
            predictions, truncated = classifier.run(segments, advance)
            cut += sum(truncated)
            empty += sum(not all(map(str.strip, texts)) for texts in zip(*segments, strict=True))
            yield chunk, predictions, truncated
    if cut:
        warn(f"{cut:,} of {rows:,} rows were cut to {classifier.manifest.max_length} tokens.")
    if empty:
        warn(f"{empty:,} of {rows:,} rows have an empty text, so their answers mean little.")
