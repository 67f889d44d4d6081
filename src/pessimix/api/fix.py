"""`pessimix.fix`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pessimix.api.fix_cues import earlier_cues, read_cues
from pessimix.api.fix_estimator import fix_estimator, refittable
from pessimix.api.fix_problem import fix_problem, under_model_labels
from pessimix.api.thresholding import with_threshold_renewed
from pessimix.config.cues import GivenCues
from pessimix.config.prompt_paths import refuse_prompt_file
from pessimix.config.settings import FIX_REMEDIES, FIX_STARTS, DeviceSettings, require_range
from pessimix.data.dataset import texts_of
from pessimix.data.tables import Table, source_of
from pessimix.errors import PessimixError, argument, warn
from pessimix.fixing.attempts import Attempt, subtracting
from pessimix.fixing.check import check
from pessimix.fixing.coincidence import require_counter_examples
from pessimix.fixing.costs import costs_of
from pessimix.fixing.evidence import Examined
from pessimix.fixing.problem import Problem
from pessimix.fixing.record import Applied, How, fix_record
from pessimix.fixing.remedies import subtract
from pessimix.fixing.stand_ins import with_stand_ins
from pessimix.limits import MAX_SEED
from pessimix.model.manifest import Manifest, choose_columns
from pessimix.model.trust import obeys_trust_remote_code
from pessimix.predictors.adjusted import scores_of
from pessimix.predictors.model import Model
from pessimix.predictors.opening import as_predictor, manifest_of
from pessimix.predictors.paid_function import PaidFunction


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
    strength: float = 1.0,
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
    frozen_output: Mapping[tuple[str, ...], Any] | None = None,
) -> Model:
    """A new model that no longer relies on these cues. The arguments are the flags of `pessimix fix`.

    `table` has the rows to train on. A setting that is left out is the one that the model was trained with. Print the
    result to see what was removed, what that cost and whether it worked. Given a folder as `checkpoints`, an
    interrupted call goes on from where it was; the folder is the caller's to delete. `frozen_output` maps rows'
    texts to what this model's frozen layers make of them, where the pipeline has that already.

    Raises `FixFailed`, which holds the new model, if that has collapsed or its reliance on a cue has turned round.
    """
    refuse_prompt_file(model, "fix")
    if remedy not in FIX_REMEDIES:
        raise PessimixError(f'There is no remedy "{remedy}". The remedies are {", ".join(FIX_REMEDIES)}.')
    if start not in FIX_STARTS:
        raise PessimixError(f'{argument("start")} is one of {", ".join(FIX_STARTS)}, not "{start}".')
    require_range(argument("strength"), strength, 0, 1)
    require_range(argument("seed"), seed, 0, MAX_SEED)
    saved, hardware = manifest_of(model), DeviceSettings(device, precision)
    columns, label = choose_columns(saved, text, label)
    before = as_predictor(model, None, hardware, labels=labels, tokenizer=tokenizer, columns=columns)
    before = before.plain if isinstance(before, PaidFunction) else before  # the fixed model must hoard no answers
    before = before if max_length is None else before.with_max_length(max_length)
    manifest = saved.unadjusted() if saved else Manifest(before.labels, columns, 0, {}, label)
    seed = manifest.training.get("params", {}).get("seed", 0) if seed is None else seed

    rows = under_model_labels(table, columns, label, manifest.labels, map)
    dev_rows = None if dev is None else under_model_labels(dev, columns, label, manifest.labels, map)
    source = source_of(table, "the table")
    named = read_cues(cues, texts := texts_of(rows), columns, source)
    earlier = earlier_cues(model, named, texts, source)
    how = {name: each.how for name, each in earlier.items()}
    every_cue = {name: each.cue for name, each in earlier.items()} | named
    sets, problem = fix_problem(manifest, rows, dev_rows, columns, label, every_cue)
    problem = replace(problem, strength=float(strength), earlier_strengths={name: how[name].strength for name in how})
    problem = replace(problem, frozen_output=frozen_output or {})
    old = Examined(before, problem, seed)
    # Only once a Hugging Face model has answered her rows is it known whether its network alone does the same.
    network, estimator = before.differentiable, refittable(before)
    if not (network or estimator) and remedy not in ("auto", subtract.NAME):
        raise PessimixError(
            f"This model has no weights that could be trained. Leave out {argument('remedy')} to subtract the cues. To "
            "train the model in a Hugging Face pipeline that has steps of its own, pass (pipe.model, pipe.tokenizer)."
        )
    if not (network or estimator):
        scores_of(old.answers)  # which a subtraction needs
    manifest = replace(manifest, max_length=network.max_length if network else 0)
    costs = costs_of(problem, old)
    for caution in filter(None, (costs[name].caution(name) for name in named)):
        warn(caution)

    # An earlier cue stays removed in the way that it was. To train it away and subtract it too would turn it round.
    subtracted = [name for name, each in how.items() if each.remedy == subtract.NAME]

    def finished(fixed: Any, applied: Applied, problem: Problem) -> Attempt:
        fixed = with_threshold_renewed(fixed, saved, problem.dev.texts, problem.dev.gold)
        checked = check(problem, old, fixed.predictor())
        record = fix_record(replace(applied, how={**how, **applied.how}), costs, checked)
        training = fixed.manifest.training | {"fix": record}
        return Attempt(replace(fixed, manifest=replace(fixed.manifest, training=training)), checked)

    def by_subtracting(to_subtract: Problem, strength: float) -> Attempt:
        applied = Applied(subtract.NAME, dict.fromkeys(named, How(subtract.NAME, subtract.HOW, strength)))
        fixed = subtract.subtracted(before, manifest, replace(to_subtract, strength=strength))
        return finished(fixed, applied, replace(problem, strength=strength))

    if not (network or estimator) or remedy == subtract.NAME:
        require_counter_examples(problem.only(named))
        to_subtract = problem.only([*subtracted, *named])
        to_subtract = to_subtract if network or estimator else with_stand_ins(to_subtract)
        return subtracting(partial(by_subtracting, to_subtract), problem.strength, may_weaken=remedy == "auto")

    trained = problem.only(name for name in problem.cues if name not in subtracted)
    if network:
        from pessimix.api.fix_weights import fix_weights  # which needs PyTorch

        settings = {"seed": seed, "frozen_layers": frozen_layers, "epochs": epochs, "learning_rate": lr}
        settings |= {"batch_size": batch_size, "micro_batch_size": micro_batch_size}
        folder, cause = Path(checkpoints) if checkpoints else None, f"{argument('lr')} may be too high"
        fixed, applied = fix_weights(network, manifest, sets, trained, remedy, start, settings, hardware, folder)
    elif estimator:
        fixed, applied = fix_estimator(estimator, manifest, trained, remedy, seed)
        cause = f"try a lower {argument('strength')}"
    if subtracted:
        kept = saved.subtraction if saved and len(earlier) == len(saved.fixed_cues) else None
        fixed = subtract.subtracted(fixed.predictor(), fixed.manifest, problem.only(subtracted), kept)
    return finished(fixed, applied, problem).accepted(cause)
