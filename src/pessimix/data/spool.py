"""A table of any size, kept in a temporary file so that it can be read more than once."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator

import pandas as pd


class Spool:
    """Reads all the chunks at once, since a bad last row must not cost an hour's work."""

    def __init__(self, chunks: Iterable[pd.DataFrame]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the spool does)
        self._sizes = []
        for chunk in chunks:
            pickle.dump(chunk, self._file)
            self._sizes.append(len(chunk))

    def __len__(self) -> int:
        return sum(self._sizes)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in self._sizes)
