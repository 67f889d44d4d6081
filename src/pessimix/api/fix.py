"""`pessimix.fix`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pessimix.api.fix_problem import fix_problem, read_cues
from pessimix.api.thresholding import with_threshold_renewed
from pessimix.config.settings import FIX_REMEDIES, FIX_STARTS, DeviceSettings, require_range
from pessimix.cues.kinds import FunctionCue
from pessimix.cues.named import GivenCues
from pessimix.data.tables import Table
from pessimix.errors import PessimixError, argument, warn
from pessimix.fixing.costs import cost_of
from pessimix.fixing.neutral import neutral_dev
from pessimix.fixing.outcomes import Checker
from pessimix.fixing.record import Applied, fix_record
from pessimix.fixing.remedies import subtract
from pessimix.limits import MAX_SEED
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.model import Model
from pessimix.predictors.opening import as_predictor, manifest_of
from pessimix.predictors.other_models import SubtractedModel
from pessimix.predictors.thresholded import without_threshold


@obeys_trust_remote_code
def fix(
    model: Any,
    table: Table,
    *,
    cues: GivenCues,
    dev: Table | None = None,
    text: str | Sequence[str] | None = None,
    label: str | None = None,
    map: Mapping[Any, Any] | None = None,
    labels: Iterable[Any] | None = None,
    tokenizer: Any = None,
    remedy: str = "auto",
    start: str = "auto",
    epochs: int | None = None,
    lr: float | None = None,
    batch_size: int | None = None,
    micro_batch_size: int | None = None,
    max_length: int | None = None,
    frozen_layers: int | str | None = None,
    seed: int | None = None,
    device: str = "auto",
    precision: str = "auto",
    trust_remote_code: bool = False,
    checkpoints: str | Path | None = None,
    monitor: Callable[[dict[str, Any]], object] | None = None,
) -> Model:
    """A new model that no longer relies on these cues. The arguments are the flags of `pessimix fix`.

    `table` has the rows to train on. A setting that is left out is the one that the model was trained with. Print the
    result to see what was removed, what that cost and whether it worked. Given a folder as `checkpoints`, an
    interrupted call goes on from where it was; the folder is the caller's to delete.
    """
    if remedy not in FIX_REMEDIES:
        raise PessimixError(f'There is no remedy "{remedy}". The remedies are {", ".join(FIX_REMEDIES)}.')
    if start not in FIX_STARTS:
        raise PessimixError(f'{argument("start")} is one of {", ".join(FIX_STARTS)}, not "{start}".')
    require_range(argument("seed"), seed, 0, MAX_SEED)
    saved, hardware = manifest_of(model), DeviceSettings(device, precision)
    columns, label = choose_columns(saved, text, label)
    named = read_cues(cues, model, table, columns)
    given = without_threshold(as_predictor(model, None, hardware, labels=labels, tokenizer=tokenizer, columns=columns))
    given = given if max_length is None else given.with_max_length(max_length)
    network = given.differentiable
    if remedy != subtract.NAME and not network:
        raise PessimixError(f"This model has no weights that could be trained. Set {argument('remedy')} to subtract.")
    before = replace(network, rule="mixture") if network else given
    manifest = saved or Manifest(given.labels, columns, 0, {}, label)
    manifest = replace(manifest, max_length=network.max_length if network else 0, threshold=None)
    sets, problem = fix_problem(manifest, table, dev, columns, label, map, named)
    seed = manifest.training.get("params", {}).get("seed", 0) if seed is None else seed

    dev_log_probs = before.score(problem.dev.texts).by_rule["mixture"]
    costs = {name: cost_of(cue, problem, before, dev_log_probs) for name, cue in problem.cues.items()}
    for caution in filter(None, (cost.caution(name) for name, cost in costs.items())):
        warn(caution)

    fixed: Any
    neutral = neutral_dev(problem)
    if remedy == subtract.NAME:
        discount, manifest = subtract.full_discount(problem, dev_log_probs), replace(manifest, rule="budgeted")
        fixed = SubtractedModel(before, discount, manifest)
        if network and manifest.head and not any(isinstance(cue, FunctionCue) for cue in problem.cues.values()):
            from pessimix.predictors.classifier import Classifier

            fixed = Classifier(network.network, network.tokenizer, manifest, discount)
        after, applied = fixed.predictor(), Applied(subtract.NAME, dict.fromkeys(problem.cues, subtract.HOW))
    else:
        from pessimix.api.fix_weights import fix_weights  # which needs PyTorch

        encoder = {"frozen_layers": frozen_layers}
        training = {
            "epochs": epochs,
            "learning_rate": lr,
            "batch_size": batch_size,
            "micro_batch_size": micro_batch_size,
        }
        folder = Path(checkpoints) if checkpoints else None
        fixed, applied = fix_weights(
            given, manifest, sets, problem, neutral, remedy, start, seed, encoder, training, hardware, folder, monitor
        )
        after = fixed.predictor("mixture")

    checker = Checker(problem, before, after, seed)
    outcomes = {name: checker.outcome(cue) for name, cue in problem.cues.items()}
    for name in (name for name, outcome in outcomes.items() if outcome.is_worrying):
        warn(" ".join(outcomes[name].sentences(name)))
    on_dev = on_neutral = [dev_log_probs.argmax(-1), checker.dev_answers(1)]
    if neutral.texts is not problem.dev.texts:
        on_neutral = [each.probabilities(neutral.texts).argmax(-1) for each in (before, after)]
    accuracy = {"dev": problem.accuracies(problem.dev, on_dev), "neutral_dev": problem.accuracies(neutral, on_neutral)}
    record = fix_record(problem, applied, costs, outcomes, accuracy)
    fixed = replace(fixed, manifest=replace(fixed.manifest, training=fixed.manifest.training | {"fix": record}))
    return with_threshold_renewed(fixed, saved, problem.dev.texts, problem.dev.gold)
