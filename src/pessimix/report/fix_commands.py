"""How to remove a finding from each kind of model, as steps for a reader to copy."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pessimix.config.prompt_paths import is_prompt_file
from pessimix.model.manifest import choose_several
from pessimix.predictors.base import Predictor
from pessimix.predictors.opening import manifest_of
from pessimix.report.ticking import CHOSEN_CUES

REPAIR = (
    "Then repair TRAIN, your training rows, and train your model again on the result, weighted by its column weight."
)
TEST = "TEST is labelled rows that neither the training nor this audit used."


class Step(NamedTuple):
    sentence: str
    code: str


@dataclass(frozen=True)
class Advice:
    """For an audit's own page, where the reader ticks what to remove."""

    steps: Sequence[Step] = ()
    has_ticks = True

    def with_flags(self, flags: Sequence[str]) -> "Advice":
        """On each of its commands."""
        return Advice(
            [Step(sentence, code and shlex.join([*shlex.split(code), *flags])) for sentence, code in self.steps]
        )


@dataclass(frozen=True)
class CardFix:
    """For the pipeline's report."""

    task: str
    has_ticks = False


def advice_for(
    model: Any,
    predictor: Predictor | None,
    text: list[str],
    label: list[str],
    names: Mapping[Any, Any],
    predictions: list[str],
    opened_with: Mapping[str, Any],
) -> Advice:
    """A model of several labels has no one `predictor`. The rest are the audit's own arguments."""
    saved, columns = manifest_of(model), {"text": text, "label": label}
    can_be_fixed = bool(predictor and (predictor.differentiable or saved or hasattr(model, "get_params")))
    if can_be_fixed and saved and not names and choose_several(saved, None, None) == (text, label):
        columns = {}
    if model is None or isinstance(model, str | Path):
        mapped = _flags({"map": [f"{own}={other}" for own, other in names.items()]})
        return Advice(_commands(model, can_be_fixed, _flags(columns), mapped, predictions))
    keywords = [f"{name}={some if some[1:] else some[0]!r}" for name, some in columns.items()]
    opening = [f"{name}={name}" for name, given in opened_with.items() if given is not None]
    return Advice(_calls(can_be_fixed, keywords, [f"map={dict(names)!r}"] * bool(names) + opening))


def as_typed(path: str | Path) -> str:
    """From the working folder, since pages get passed around and an absolute path can name its owner."""
    return Path(os.path.relpath(path)).as_posix() if Path(path).is_absolute() else str(path)


def _commands(
    model: str | Path | None, can_be_fixed: bool, columns: list[str], mapped: list[str], predictions: list[str]
) -> list[Step]:
    def command(*words: str, out: str) -> str:
        return shlex.join(["pessimix", *words, *columns, "--cues", CHOSEN_CUES, "--out", out])

    repair = Step(REPAIR, command("repair", "TRAIN", out="repaired.parquet"))
    if model is None:
        audit = command("audit", "--iid", "TEST", *_flags({"predictions": predictions}), *mapped, out="audit-after")
        return [repair, Step(f"Put the new model's answers into TEST, and audit them. {TEST}", audit)]
    old = as_typed(model)

    def compare(new: str, what: str = "the two models") -> Step:
        return Step(f"Compare {what}. {TEST}", command("compare", old, new, "TEST", *mapped, out="proof"))

    if is_prompt_file(model):
        new = Path(old).with_stem(f"{Path(old).stem}-changed").as_posix()
        change = (
            f"A prompt cannot be trained. Copy {old} to {new}, and have its prompt say that those cues do not count."
        )
        return [Step(change, ""), compare(new, "the two prompts")]
    if not can_be_fixed:
        return [repair, compare("NEW", "it, in the folder NEW, with the old one")]
    fix = command("fix", old, "TRAIN", *mapped, out="fixed")
    return [Step("Then remove those cues. TRAIN is your training rows.", fix), compare("fixed")]


def _calls(can_be_fixed: bool, columns: list[str], opening: list[str]) -> list[Step]:
    def call(verb: str, *arguments: str) -> str:
        return f"pessimix.{verb}({', '.join([*arguments, *columns, f'cues={CHOSEN_CUES!r}'])})"

    first = Step(REPAIR, f"repaired = {call('repair', 'TRAIN')}")
    if can_be_fixed:
        fix = call("fix", "model", "TRAIN", *opening)
        first = Step("Then remove those cues. TRAIN is your training rows.", f"new_model = {fix}")
    prompted = "" if can_be_fixed else "If the model is a prompt, change the prompt instead. "
    compare = call("compare", "model", "new_model", "TEST", *opening)
    return [first, Step(f"{prompted}Compare the two models. {TEST}", f"{compare}.write('proof')")]


def _flags(given: Mapping[str, list[str]]) -> list[str]:
    return [word for name, values in given.items() for value in values for word in (f"--{name}", value)]
