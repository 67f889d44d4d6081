"""Running a predictor over any number of rows, in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from pessimix.cues.texts import Texts
from pessimix.data.dataset import other_columns
from pessimix.errors import warn
from pessimix.predictors.base import Answers, Predictor
from pessimix.progress import progress


def answer_chunks(
    predictor: Predictor, chunks: Iterable[pd.DataFrame], rows: int, columns: Sequence[str]
) -> Iterator[tuple[pd.DataFrame, dict[str, Answers]]]:
    """Each chunk with its answers under each rule. The predictor's own are under `predictor.rule`."""
    cut = empty = 0
    with progress("Predicting", rows) as advance:
        for chunk in chunks:
            texts = Texts([chunk[column].tolist() for column in columns], other_columns(chunk))
            by_rule = predictor.answer_by_rule(texts, advance)
            cut += by_rule[predictor.rule].truncated.sum()
            empty += sum(not all(map(str.strip, row)) for row in texts.rows)
            yield chunk, by_rule
    if cut:
        length = f"{network.max_length} tokens" if (network := predictor.differentiable) else "what the model reads"
        warn(f"{cut:,} of {rows:,} rows were cut to {length}.")
    if empty:
        warn(f"{empty:,} of {rows:,} rows have an empty text, so their answers mean little.")
