"""The kinds of cue, and reading one back. A new kind is a file here, and a place in `KINDS`."""

from collections.abc import Mapping, Sequence
from typing import Any

from pessimix.cues.cue import Cue
from pessimix.cues.entry import FLAGS, QUOTE, TEXT_COLUMNS, Entry
from pessimix.cues.kinds.any_word import AnyWord
from pessimix.cues.kinds.column import Column
from pessimix.cues.kinds.feature import Feature, varying_features
from pessimix.cues.kinds.fitted import Fitted
from pessimix.cues.kinds.function import FunctionCue
from pessimix.cues.kinds.like import Like
from pessimix.cues.kinds.pattern import Pattern
from pessimix.cues.kinds.prefixes import Prefixes
from pessimix.cues.kinds.trigger import Trigger
from pessimix.cues.texts import Texts

__all__ = [
    "AnyWord", "Column", "Cue", "Feature", "Fitted", "FunctionCue", "Pattern", "Prefixes", "Trigger",
    "cue_from_entry", "cue_from_json", "varying_features",
]  # fmt: skip

KINDS: tuple[type[Cue], ...] = (AnyWord, Trigger, Prefixes, Pattern, Feature, Column, Like, Fitted, FunctionCue)


def cue_from_entry(given: Any, columns: Sequence[str] = TEXT_COLUMNS, texts: Texts | None = None) -> Cue:
    """The reverse of `Cue.entry`. A bare list is one of words. Raises ValueError for a mistake."""
    fields = given if isinstance(given, Mapping) else {"words": given}
    if "is" in fields:
        whole = cue_from_entry({key: value for key, value in fields.items() if key != "is"}, columns, texts)
        return whole.side(Entry(fields, columns, Texts([])).text("is"))
    if unknown := [key for key in fields if not any(key in kind.KEYS for kind in KINDS)]:
        raise ValueError(f"{unknown[0]}: unknown key")
    fields = {key: value for key, value in fields.items() if not _is_blank(value)}
    kinds = [kind for kind in KINDS if kind.KEYS[0] in fields]
    if len(kinds) != 1:
        keys = ", ".join(kind.KEYS[0] for kind in KINDS if kind.can_be_saved)
        advice = "" if fields else f". {QUOTE}"  # YAML reads `tags: #metoo` as a name and a comment
        raise ValueError(f"expected a list of words, or exactly one of the keys {keys}{advice}")
    if stray := [key for key in fields if key not in kinds[0].KEYS and FLAGS.get(str(fields[key]).lower(), True)]:
        owners = " or ".join(kind.KEYS[0] for kind in KINDS if stray[0] in kind.KEYS)
        raise ValueError(f"{stray[0]} goes with {owners}")
    return kinds[0].from_entry(Entry(fields, columns, texts or Texts([[""] for _ in columns])))


def cue_from_json(record: Mapping[str, Any]) -> Cue:
    """The reverse of `Cue.to_json`. It also reads the form that models and their records had before `cue`."""
    if "cue" in record:
        return cue_from_entry(record["cue"])
    if "trigger" in record:
        return Trigger.of(record["trigger"], record.get("ordered", False))
    if "any_of" in record:
        return AnyWord(tuple(record["any_of"]), record["segment"])
    if band := record.get("definition"):
        return Feature(band["name"], band["low"], band["high"])
    return FunctionCue(record["function"])


def _is_blank(value: Any) -> bool:
    """A key that says what leaving it out would."""
    return value is None or (hasattr(value, "__len__") and not len(value))
