"""The cues that a fix is to remove: those that the user names, and those of the model's earlier fix."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pessimix.config.cues import GivenCues, named_cues, usable_cues
from pessimix.cues.kinds import Cue, cue_from_json
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError, argument, inform, warn
from pessimix.fixing.record import How
from pessimix.names import distinct_names
from pessimix.predictors.opening import fix_record_of


class Earlier(NamedTuple):
    cue: Cue
    how: How


def read_cues(given: GivenCues, texts: Texts, columns: list[str], source: str) -> dict[str, Cue]:
    cues = named_cues(given, columns, texts)
    place = f"The cues file {given}" if isinstance(given, str | Path) else argument("cues")
    if not cues:
        raise PessimixError(
            f"{place} names no cue, so there is nothing to remove. An audit lists only proven shortcuts there: add the "
            "words that the model should ignore, or in its cues.yaml uncomment some that the model relies on."
        )
    cues = usable_cues(cues, texts, source, required=True)
    if len(unmatched := [key for key, cue in cues.items() if not len(cue.rows(texts))]) == len(cues):
        raise PessimixError(f"{place} matches no row of {source}. Check the words' spelling, and the text column.")
    if unmatched:
        warn(f"No row of {source} holds these cues: {', '.join(unmatched)}. Check their spelling.")
    return cues


def earlier_cues(model: Any, named: Mapping[str, Cue], texts: Texts, source: str) -> dict[str, Earlier]:
    """Those that are not named again. A fix that left them out would bring them back."""
    record = fix_record_of(model) or {"cues": []}
    try:
        recorded = {
            entry["name"]: Earlier(
                cue_from_json(entry),
                How(entry.get("remedy", record["remedy"]), entry["how"], float(entry.get("strength", 1))),
            )
            for entry in record["cues"]
        }
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise PessimixError(f"The model's record of its fix is damaged ({error!r}). Copy the model again.") from error
    if lost := [name for name, each in recorded.items() if not each.cue.can_be_saved and name not in named]:
        raise PessimixError(
            f'An earlier fix removed the cue "{lost[0]}", which was a function. A model does not keep those, so give '
            f"it again, under that name, in {argument('cues')}. Without it, its effect would return."
        )
    again = {cue.key for cue in named.values()}
    kept = {name: each.cue for name, each in recorded.items() if each.cue.can_be_saved and each.cue.key not in again}
    names = distinct_names([*named, *(name + " (earlier)" * (name in named) for name in kept)])[len(named) :]
    if kept:
        inform(f"The cues of the model's earlier fix stay removed: {', '.join(names)}.")
    fitted = usable_cues(kept, texts, source, required=True)
    return {new: Earlier(fitted[name], recorded[name].how) for new, name in zip(names, kept, strict=True)}
