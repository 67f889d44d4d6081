"""`pessimix.calibrate`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pessimix.api.calibrator import fit_calibrator
from pessimix.api.thresholding import with_threshold_renewed
from pessimix.api.training_sets import training_sets
from pessimix.config.settings import DEFAULT_BUDGET, DeviceSettings, require_range, require_rule
from pessimix.cues.kinds import cue_from_json
from pessimix.cues.texts import Texts
from pessimix.data.dataset import segments
from pessimix.data.tables import Table
from pessimix.errors import PessimixError, argument
from pessimix.model.devices import announce
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.classifier import Classifier
from pessimix.predictors.thresholded import without_threshold
from pessimix.progress import progress


@obeys_trust_remote_code
def calibrate(
    model: Classifier | str | Path,
    table: Table,
    *,
    dev: Table | None = None,
    budget: float = DEFAULT_BUDGET,
    rule: str | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    device: str = "auto",
    precision: str = "auto",
    trust_remote_code: bool = False,
) -> Classifier:
    """The model with its budgeted rule set anew. `table` is the one that it was trained on."""
    manifest = model.manifest if isinstance(model, Classifier) else Manifest.read(Path(model))
    require_rule(rule := rule or manifest.rule)
    require_range(argument("budget"), budget, 0, 100)
    seed = manifest.training.get("params", {}).get("seed", 0)
    sets = training_sets(table, dev, *choose_columns(manifest, text, label), seed, labels=manifest.labels)
    # Rows that the model was trained on would hide the rule's cost.
    if dev is None and sets.about("dev")["content"] != manifest.training.get("data", {}).get("dev", {}).get("content"):
        raise PessimixError(
            f"The model was not trained with dev rows {sets.sources['dev']}. "
            f"Give rows that it was not trained on with {argument('dev')}."
        )
    if not isinstance(model, Classifier):
        announce(DeviceSettings(device, precision))
        model = Classifier.from_pretrained(model, device, precision)
    removed = map(cue_from_json, manifest.fixed_cues)
    calibrator = fit_calibrator(
        sets.tables["train"], sets.tables["dev"], manifest.labels, budget, manifest.max_length, removed
    )
    with progress("Scoring dev", len(calibrator.dev)) as advance:
        discount = calibrator.discount(without_threshold(model.predictor("mixture")), advance)
    model = replace(model, manifest=replace(manifest, rule=rule, threshold=None), discount=discount)
    gold = pd.Index(manifest.labels).get_indexer(sets.tables["dev"]["label"])
    return with_threshold_renewed(model, manifest, Texts(segments(sets.tables["dev"])), gold)
