"""A cue's outcome in ordinary words, beside the figures that it rests on."""

from collections.abc import Iterator, Sequence

from pessimix.fixing.evidence import Evidence
from pessimix.fixing.outcomes import SMALL, Outcome

HEADLINES = {
    "gone": 'The reliance on "{}" is gone.',
    "unused": 'On dev, "{}" was not relied on before this fix, and is not now.',
    "reduced": 'The reliance on "{}" is weaker, but not gone.',
    "remains": 'The reliance on "{}" remains.',
    "overshot": 'The fix of "{}" went too far: it now moves the model the other way.',
    "reversed": 'The reliance on "{}" has turned round.',
    "unclear": 'Dev can neither show nor rule out that the model relies on "{}".',
    "untested": 'Too few rows hold "{}", or lack it, to tell whether the model relies on it.',
    "collapsed": 'Of a model that has collapsed, nothing can be said about "{}".',
}
FALLEN = 'The reliance on "{}" has fallen. Dev shows none now, but has too few rows to rule it out.'
WORDS_SHOWN = 5


def sentences(name: str, outcome: Outcome, labels: Sequence[str]) -> list[str]:
    """The status with its figures, then each thing to look into."""
    headline = HEADLINES[outcome.status].format(name)
    if outcome.status in ("untested", "collapsed"):
        return [headline]
    was, now = outcome.before.decisive, outcome.after.decisive
    if outcome.status == "unclear" and was and now and now.high < was.low and now.low <= 0 <= now.high:
        headline = FALLEN.format(name)
    return [" ".join([headline, *_figures(outcome, labels)]), *_advice(name, outcome, labels[outcome.label])]


def _figures(outcome: Outcome, labels: Sequence[str]) -> Iterator[str]:
    before, after, label = outcome.before, outcome.after, labels[outcome.label]
    has_turned, other = outcome.status == "reversed", labels[1 - outcome.label] if len(labels) == 2 else "other"
    for test in ["recall" if has_turned else "false_alarms"] if after.cue.can_edit else ["false_alarms", "recall"]:
        if (earlier := getattr(before, test)) and (now := getattr(after, test)):
            rates = [f"{rate:.0%}" for rate in (*now.rates, *earlier.rates)]
            does = f"catches {rates[0]} of the {label}"
            does = does if test == "recall" else f"answers {label} for {rates[0]} of the {other}"
            which = " (dev has few, so training rows count too)" * bool(after.borrowed and not has_turned)
            without = f"{rates[1]} of those without; before, {rates[2]} and {rates[3]}"
            yield f"The model {does} rows with {_holding(after, label)}{which} and {without}."
    if before.added and after.added:
        value, low, high, was = (f"{100 * each:+z.0f}" for each in (*after.added[:3], before.added.value))
        yield f"Adding it to a row moves the score of {label} by {value} points ({low} to {high}); before, {was}."
    if outcome.status in ("reduced", "remains") and after.deleted and after.deleted.low > 0:
        yield f"Deleting it lowers that score by {100 * after.deleted.value:.0f} points."


def _holding(evidence: Evidence, label: str) -> str:
    """The model keeps this sentence, so it names no value that its record of the cue does not."""
    cue, held = evidence.cue, evidence.held
    if not cue.many_valued:
        return "it"
    if len(held) == 1 and cue.value_names[held[0]] in cue.for_record().value_names:
        return cue.sides()[held[0]].describe(False)
    return f"a value that goes with {label}"


def _advice(name: str, outcome: Outcome, label: str) -> Iterator[str]:
    added, real = outcome.after.added, outcome.after.false_alarms
    if outcome.remaining_words and outcome.status != "reversed":
        yield f'Of the words of "{name}", the model still relies on {_listed(outcome.remaining_words)}.'
    if outcome.reversed_words:
        yield f"The model now holds {_listed(outcome.reversed_words)} against {label}, so it may miss such rows."
    if added and real and added.high < SMALL and real.low > 0:
        yield (
            f'Something that comes with "{name}" still gives it away. Add those words to the cues, or try another '
            "remedy, such as subtract."
        )
    if outcome.moved_to:
        yield (
            f'The model now leans more on {_listed(outcome.moved_to)}, which often comes with "{name}". That may be '
            "fair. If not, add it to the cues."
        )


def _listed(words: list[str]) -> str:
    more = f" and {len(words) - WORDS_SHOWN} more" if len(words) > WORDS_SHOWN else ""
    return ", ".join(f"“{word}”" for word in words[:WORDS_SHOWN]) + more
