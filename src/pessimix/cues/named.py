"""The cues that a user names: from a file, a dict or an audit's findings, and back into a file."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from pessimix.config.cues import CueSpec, parse_cue_specs
from pessimix.config.yaml_files import load_text_yaml
from pessimix.cues.features import standard_features
from pessimix.cues.kinds import AnyWord, Cue, Feature, FunctionCue, Trigger
from pessimix.cues.texts import Texts
from pessimix.errors import PessimixError, argument
from pessimix.names import distinct_names

MEASURES = {"overlap": "an overlap", "length_a": "a length", "length_b": "a second text's length"}

# A cues file's path; a dict like its contents, whose values may also be functions; or an audit's findings.
GivenCues = str | Path | Mapping[str, Any] | Iterable[Any] | None


def named_cues(given: GivenCues, columns: Sequence[str], texts: Texts) -> dict[str, Cue]:
    """`texts` decide what counts as a short or a long one, where the cue does not say."""
    place, entries = argument("cues"), given
    if isinstance(given, str | Path):
        place, entries = f"The cues file {given}", load_text_yaml(given, "cues file") or {}
    elif not isinstance(given, Mapping):
        entries = _by_name(list(given or ()))
    if not isinstance(entries, Mapping):
        raise PessimixError(f"{place} must give each cue a name, as in `identity: [muslim, gay]`.")
    ready = {str(name): cue for name, entry in entries.items() if (cue := _ready(str(name), entry))}
    specs = parse_cue_specs({name: entry for name, entry in entries.items() if str(name) not in ready}, columns, place)
    return {name: ready.get(name) or _build(specs[name], columns, texts) for name in map(str, entries)}


def cue_line(name: str, cue: Cue, columns: Sequence[str]) -> str | None:
    """The cue as one line of a cues file. A function has none."""

    def listed(phrases: Sequence[str]) -> str:
        return f"[{', '.join(map(quoted, phrases))}]"

    def inside(segment: int | None) -> str:
        return f", in: {quoted(columns[segment])}" if segment is not None and len(columns) == 2 else ""

    if isinstance(cue, Feature):
        high = "" if cue.high is None else f", high: {cue.high:g}"
        entry = f"feature: {cue.name}, low: {cue.low:g}{high}"
    elif isinstance(cue, AnyWord):
        entry = f"words: {listed(cue.words)}{inside(cue.segment)}"
    elif isinstance(cue, Trigger):
        segment = 0 if cue.parts[0] else 1
        own, other = cue.parts[segment], cue.parts[1 - segment]
        entry = f"{'all' if len(own) > 1 or other else 'words'}: {listed(own)}{inside(segment)}"
        entry += f", and_in_other: {listed(other)}" * bool(other) + ", ordered: true" * (
            cue.ordered and len(own + other) > 1
        )
    else:
        return None
    return f"{quoted(name)}: {{{entry}}}"


def quoted(text: str) -> str:
    """On one line, and read back as that text by any YAML parser."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).strip()


def _by_name(items: list[Any]) -> dict[str, Any]:
    cues = [getattr(item, "cue", item) for item in items]
    if items and all(isinstance(item, str) for item in items):
        return {"words": items}
    if not all(isinstance(cue, Cue) for cue in cues):
        raise PessimixError(
            f'{argument("cues")} takes a dict such as {{"identity": ["muslim", "gay"]}}, a cues file, or an audit\'s '
            "findings."
        )
    names = (getattr(item, "name", None) or cue.short_name() for item, cue in zip(items, cues, strict=True))
    return dict(zip(distinct_names(names), cues, strict=True))


def _ready(name: str, entry: Any) -> Cue | None:
    cue = getattr(entry, "cue", entry)
    return cue if isinstance(cue, Cue) else FunctionCue(name, entry) if callable(entry) else None


def _build(spec: CueSpec, columns: Sequence[str], texts: Texts) -> Cue:
    segment = spec.segment(columns)
    if spec.words:
        return AnyWord.of(spec.words, segment)
    if spec.all:
        return Trigger.of([spec.all, spec.and_in_other][:: -1 if segment else 1], spec.ordered)
    feature = next(feature for feature in standard_features(texts) if feature.name == spec.feature)
    band = feature.low if spec.low is None else spec.low, feature.high if spec.high is None else spec.high
    if band == (feature.low, feature.high):
        return feature
    extent = f"of at least {band[0]:g}" if band[1] is None else f"from {band[0]:g} to {band[1]:g}"
    return replace(feature, description=f"{MEASURES[feature.measure]} {extent}", low=band[0], high=band[1])
