"""Accepting or refusing a checked model, and finding a strength at which a subtraction would not go too far."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from pessimix.errors import FixFailed, argument, inform, warn
from pessimix.fixing.check import Check
from pessimix.predictors.model import Model

STEPS = 20  # a strength that is advised is a multiple of one over this
MOST_TRIES = 4


@dataclass(frozen=True)
class Attempt:
    model: Model  # with its record of the fix
    checked: Check

    def accepted(self, cause: str) -> Model:
        """`cause` is the likeliest one of a failure, other than a fair cue."""
        if self.checked.failures:
            advice = f"Do not use this model. If the label depends on a cue, leave that cue out. If not, {cause}."
            raise FixFailed("\n".join([*self.model.manifest.training["fix"]["summary"], advice]), self.model)
        for worry in self.checked.worries:
            warn(worry)
        return self.model


def subtracting(attempt: Callable[[float], Attempt], strength: float, may_weaken: bool) -> Model:
    """The whole link is too much for a model that used less of it, as a regularised one does."""
    asked, cause = attempt(strength), "a subtraction is too strong for this model's scores"
    # A model that collapses had nothing else to go by, and a weaker subtraction would only hide that.
    if asked.checked.collapses or not (weaker := _weakened(attempt, asked)):
        return asked.accepted(cause)
    found = weaker.checked.problem.strength
    if may_weaken:
        inform(f"At strength {strength:g} the subtraction goes too far for this model, so it is made at {found:g}.")
        return weaker.accepted(cause)
    advice = f"{cause}. With {argument('strength')} at {found:g} it passes the same checks"
    model = asked.accepted(advice)
    warn(f"At this strength {advice}, and does not go too far.")
    return model


def _weakened(attempt: Callable[[float], Attempt], last: Attempt) -> Attempt | None:
    """None if `last` does not go too far, or if no weaker one is found that does not."""
    if not (shares := _shares_to_keep(last.checked)):
        return None
    for _ in range(MOST_TRIES):
        if not (strength := math.floor(STEPS * min(shares) * last.checked.problem.strength) / STEPS):
            break
        last = attempt(strength)
        if not (shares := _shares_to_keep(last.checked)):
            return None if last.checked.failures else last
    return None


def _shares_to_keep(checked: Check) -> list[float]:
    """For each cue that now counts the other way: where its effect would be 0, if that fell in a straight line."""
    shares = []
    for name, outcome in checked.outcomes.items():
        if outcome.status in ("reversed", "overshot") and name not in checked.problem.earlier_strengths:
            was, now = outcome.before.decisive, outcome.after.decisive
            share = was.value / (was.value - now.value) if was and now and now.value < 0 < was.value else 0.5
            shares.append(min(share, 0.9))
    return shares
