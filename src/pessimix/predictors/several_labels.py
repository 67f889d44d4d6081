"""A model that scores each label: telling it from one that picks a label, and opening it.

It is a predictor whose `Answers` have one more axis, after the rows: `chosen` is (rows, labels) of 0 and 1, and
`log_probs` is (rows, labels, 2).
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pessimix.config.prompt_paths import is_prompt_file
from pessimix.config.settings import DeviceSettings
from pessimix.data.label_lists import LISTS, holds_lists
from pessimix.data.labels import label_key
from pessimix.data.several_labels import is_yes_no, require_some
from pessimix.data.tables import Table, column_cells
from pessimix.errors import PessimixError
from pessimix.files import read_json
from pessimix.names import Label, label_columns
from pessimix.predictors.base import Predictor
from pessimix.predictors.estimator import EachLabelEstimator
from pessimix.predictors.opening import AUTOMATIC, as_predictor, manifest_of

MULTI_LABEL = "multi_label_classification"


def is_several(
    table: Table, label: Label, model: Any = None, labels: Iterable[Any] | None = None, names: Mapping | None = None
) -> bool:
    """Whether each label is a task of its own, by the table or else by the model. This loads no weights."""
    if len(columns := label_columns(label)) > 1 or _scores_each_label(model):
        return True
    cells = column_cells(table, columns[0], "label", "The table")
    if any(isinstance(cell, LISTS) for cell in cells):
        return holds_lists(cells.tolist())
    own = getattr(manifest_of(model), "labels", getattr(model, "classes_", labels))
    own = own if isinstance(own, Collection) else ()  # an iterator can be read only once
    renamed = {label_key(each): other for each, other in (names or {}).items()}
    known = {label_key(renamed.get(label_key(each), each)) for each in own}
    if known.issuperset(map(label_key, {str(cell) for cell in cells.tolist()})):
        return False  # its classes may be spelled as lists are
    return holds_lists(cells.tolist()) or (label_key(columns[0]) in known and is_yes_no(cells))


def open_several(
    model: Any,
    wanted: Sequence[str],
    device: DeviceSettings = AUTOMATIC,
    *,
    labels: Iterable[Any] | None = None,
    **settings: Any,
) -> Predictor:
    """As `as_predictor`. With no `labels`, a function's output must be named, after the table's `wanted` labels."""
    require_some(wanted, "The table")
    if manifest_of(model) or is_prompt_file(model) or (isinstance(model, Predictor) and not model.scores_each_label):
        raise PessimixError(
            "These rows have several labels, but this model picks one label a row. Give a Hugging Face multi-label "
            "classifier, or a function that scores each label."
        )
    return as_predictor(model, None, device, labels=set(wanted) if labels is None else labels, several=True, **settings)


def _scores_each_label(model: Any) -> bool:
    model = model[0] if isinstance(model, tuple | list) and len(model) == 2 else model
    if isinstance(model, Predictor):
        return model.scores_each_label
    if manifest_of(model) or is_prompt_file(model):  # a Pessimix model's encoder may come from a multi-label one
        return False
    if isinstance(model, str | Path):
        return _saved_problem_type(model) == MULTI_LABEL
    if hasattr(model, "classes_"):
        return EachLabelEstimator.suits(model)
    network = model.model if hasattr(model, "_postprocess_params") else model  # that of a pipeline
    return hasattr(network, "config") and getattr(network.config, "problem_type", None) == MULTI_LABEL


def _saved_problem_type(name: str | Path) -> str | None:
    """Whatever is wrong with the name is said when the model is opened."""
    from huggingface_hub import hf_hub_download

    with suppress(Exception):  # the hub and its HTTP client share no narrower type
        path = Path(name, "config.json") if Path(name).exists() else Path(hf_hub_download(str(name), "config.json"))
        return read_json(path)["problem_type"]
    return None
