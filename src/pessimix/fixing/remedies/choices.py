"""Which remedies are tried on which cues."""

from collections.abc import Collection

from pessimix.errors import PessimixError, argument
from pessimix.fixing.problem import Problem
from pessimix.fixing.remedies.base import Remedy
from pessimix.fixing.remedies.contrast import Contrast
from pessimix.fixing.remedies.mirror import Mirror, is_denial
from pessimix.fixing.remedies.reweight import Reweight
from pessimix.fixing.remedies.scramble import Scramble

# A cue gets the first of these that suits it. Scrambling removes a word more fully, so only denials are mirrored.
REMEDIES: dict[str, type[Remedy]] = {kind.name: kind for kind in (Mirror, Scramble, Contrast, Reweight)}

Treatment = list[Remedy]  # remedies that are applied in one training, each to its own cues


def treatments(problem: Problem, asked: str, can_weigh_rows: bool) -> list[Treatment]:
    """Those to try, the preferred one first."""
    kinds = [kind for kind in REMEDIES.values() if can_weigh_rows or kind is not Reweight]
    if asked != "auto":
        return [
            _treatment(problem, [kind for kind in kinds if kind.name == asked], f"The remedy {asked}", problem.cues)
        ]
    denials = [name for name, cue in problem.cues.items() if is_denial(cue)]
    first = _treatment(problem, kinds, "This model's method ignores row weights, and each other remedy", denials)
    only_weights = all(isinstance(remedy, Reweight) for remedy in first)
    # Dev hardly has the pairs that contrast teaches, so it would see only the cost and prefer weights that do nothing.
    dev_can_judge = not any(isinstance(remedy, Contrast) for remedy in first)
    has_rival = can_weigh_rows and dev_can_judge and not only_weights
    return [first, [Reweight(problem, problem.cues)]] if has_rival else [first]


def name_of(treatment: Treatment) -> str:
    return "+".join(remedy.name for remedy in treatment)


def _treatment(problem: Problem, kinds: list[type[Remedy]], subject: str, mirrored: Collection[str]) -> Treatment:
    left, found = dict(problem.cues), []
    for kind in kinds:
        offered = [name for name in left if kind is not Mirror or name in mirrored]
        if own := {name: left.pop(name) for name in offered if kind.suits(left[name], problem)}:
            found.append(kind(problem, own))
    if left:
        raise PessimixError(
            f'{subject} cannot remove the cue "{next(iter(left))}" from this model. scramble removes words, mirror '
            "those of one text of a pair, contrast high overlap, and reweight or subtract any cue. "
            f"Choose another with {argument('remedy')}."
        )
    return found
