"""`pessimix.threshold`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pessimix.api.thresholding import set_threshold
from pessimix.config.prompt_paths import refuse_prompt_file
from pessimix.config.settings import DeviceSettings, ThresholdTarget
from pessimix.cues.texts import Texts
from pessimix.data.dataset import segments
from pessimix.data.label_map import match_labels
from pessimix.data.labels import label_key
from pessimix.data.tables import Table, labelled_table, require_labels, source_of
from pessimix.errors import PessimixError, argument
from pessimix.model.devices import announce
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.classifier import Classifier


@obeys_trust_remote_code
def threshold(
    model: Classifier | str | Path,
    dev: Table,
    *,
    positive: Any,
    min_recall: float | None = None,
    min_precision: float | None = None,
    max_false_positive_rate: float | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    device: str = "auto",
    precision: str = "auto",
    trust_remote_code: bool = False,
) -> Classifier:
    """A two-class model that answers `positive` from the probability at which it meets one target on `dev`.

    `dev` has labelled rows that the model was not trained on. The model's scores stay as they are.
    """
    refuse_prompt_file(model, "threshold")
    if not isinstance(model, Classifier | str | Path):
        raise PessimixError("Only a model that Pessimix trained can keep a threshold.")
    manifest = model.manifest if isinstance(model, Classifier) else Manifest.read(Path(model))
    own = {label_key(name): name for name in manifest.labels}
    target = ThresholdTarget(
        own.get(label_key(positive), str(positive)), min_recall, min_precision, max_false_positive_rate
    )
    target.positive_among(manifest.labels)
    name = source_of(dev, argument("dev"))
    table = labelled_table(dev, *choose_columns(manifest, text, label), name, manifest.labels)
    require_labels(table["label"], name)
    if table.empty:
        raise PessimixError(f"{name} has no rows to set the threshold on.")
    match_labels(manifest.labels, None, table["label"], name)
    if not isinstance(model, Classifier):
        announce(DeviceSettings(device, precision))
        model = Classifier.from_pretrained(model, device, precision)
    return set_threshold(model, target, Texts(segments(table)), pd.Index(manifest.labels).get_indexer(table["label"]))
