"""`pessimix evaluate`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from pessimix.commands import options
from pessimix.commands.read_flags import with_read_flags
from pessimix.data.rows import ReadOptions
from pessimix.errors import PessimixError
from pessimix.model.manifest import Manifest

if TYPE_CHECKING:
    import pandas as pd

METRICS = {"accuracy": "accuracy", "balanced_accuracy": "balanced", "macro_f1": "macro-F1", "auc": "AUC"}


@with_read_flags
def evaluate(
    model: Annotated[Path, Argument(help="A saved model's folder.")],
    file: options.File,
    text: options.TextOrDefault = None,
    label: options.LabelOrDefault = None,
    map_: options.Map = None,
    as_json: options.Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score a model on a labelled file, under every rule."""
    from pessimix.commands.chunks import read_through, run_model
    from pessimix.data.labels import canonical_labels
    from pessimix.data.reading import read_chunks

    manifest = Manifest.read(model)
    columns, label_column = options.text_columns(text, manifest.text_columns), label or manifest.label_column
    chunks = read_chunks(file, [*columns, label_column], reading)

    from pessimix.evaluation.label_maps import name_map, require_known, warn_if_permuted

    label_map = name_map(manifest.labels, options.parse_pairs("--map", map_))
    labels = list(dict.fromkeys(label_map.values()))

    def with_gold(chunk: pd.DataFrame) -> pd.DataFrame:
        names = canonical_labels(chunk[label_column], labels)
        if (names == "").any():
            raise PessimixError(f"{file}, row {(names == '').idxmax()}, has no label. Label the row or remove it.")
        require_known(names, label_map, file)
        return chunk.assign(**{label_column: names.map(labels.index)})

    with options.naming_flags(label=label_column), read_through(map(with_gold, chunks)) as (rows, checked):
        if not rows:
            raise PessimixError(f"{file} has no rows to score.")
        from pessimix.evaluation.metrics import Scoring
        from pessimix.evaluation.running import RunningMetrics
        from pessimix.model.discount import Discount

        discount = Discount.saved_in(model)
        running = RunningMetrics(Scoring(manifest.labels, labels, label_map))
        for chunk, predictions, _ in run_model(model, rows, checked, columns):
            discounts = discount.on([chunk[column].tolist() for column in columns]) if discount else None
            running.add(predictions, chunk[label_column].to_numpy(), discounts)
    warn_if_permuted(running.confusions["mixture"], labels)
    result = {"rows": rows, "rules": running.results()}
    print(json.dumps(result, indent=2) if as_json else _as_text(result))


def _as_text(result: dict[str, Any]) -> str:
    lines = [f"{result['rows']:,} rows", f"{'rule':10}" + "".join(f"{title:>10}" for title in METRICS.values())]
    for rule, found in result["rules"].items():
        cells = ("-" if found[metric] is None else f"{100 * found[metric]:.1f}" for metric in METRICS)
        lines.append(f"{rule:10}" + "".join(f"{cell:>10}" for cell in cells))
    return "\n".join(lines)
