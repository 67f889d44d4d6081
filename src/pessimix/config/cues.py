"""The cues that a user names: in a cues file, a card, a dict or an audit's findings, and back into a file."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from pessimix.config.yaml_files import load_text_yaml
from pessimix.cues.entry import QUOTE
from pessimix.cues.kinds import Cue, FunctionCue, cue_from_entry
from pessimix.cues.texts import Texts
from pessimix.cues.words import words
from pessimix.errors import PessimixError, argument, warn
from pessimix.limits import MAX_CUE_WORDS, MAX_PHRASE_WORDS
from pessimix.names import distinct_names

# On a list's last line this is an error, but on an earlier one the file is valid, and loses words.
_TAG_AS_COMMENT = re.compile(r"""^(?:[^#"\n]|"[^"\n]*+")*?[\[,][ \t]*+(#\w+),""", re.MULTILINE)

# A cues file's path; a dict like its contents, whose values may also be functions; or an audit's findings.
GivenCues = str | Path | Mapping[str, Any] | Iterable[Any] | None


def named_cues(given: GivenCues, columns: Sequence[str], texts: Texts) -> dict[str, Cue]:
    """Each is fitted to `texts`, which settle a column's values, how long a long text is, and the like."""
    place, entries = argument("cues"), given
    if isinstance(given, str | Path):
        place, entries = f"The cues file {given}", load_text_yaml(given, "cues file") or {}
        if tag := _TAG_AS_COMMENT.search(Path(given).read_text("utf-8", errors="replace")):
            warn(f"{place} has {tag[1]} in a list, and YAML takes the rest of that line for a comment. {QUOTE}.")
    elif not isinstance(given, Mapping):
        entries = _by_name(list(given or ()))
    if not isinstance(entries, Mapping):
        raise PessimixError(f"{place} must give each cue a name, as in `identity: [muslim, gay]`.")
    cues = parse_cue_specs(entries, columns, place, texts)
    return {name: cue.fitted_to(texts) for name, cue in cues.items()}


def usable_cues(cues: Mapping[str, Cue], texts: Texts, source: str, required: bool = False) -> dict[str, Cue]:
    """Those that can sort these rows, with any values that are new in them. `source` is what messages call the rows."""
    usable = {}
    for name, given in cues.items():
        cue = given.fitted_to(texts)
        if not (obstacle := cue.obstacle(texts)):
            usable[name] = cue
        elif required:
            raise PessimixError(f'The cue "{name}" cannot be used, as {source} {obstacle}. Mend it, or leave it out.')
        else:
            warn(f'The cue "{name}" is left out, as {source} {obstacle}.')
    return usable


def parse_cue_specs(
    entries: Mapping[Any, Any], columns: Sequence[str], place: str, texts: Texts | None = None
) -> dict[str, Cue]:
    """`place` is what messages call the entries."""
    if "" in entries:
        raise PessimixError(f"{place} has a cue with no name. Give it one.")
    cues, count = {}, 0
    for name, entry in zip(map(str, entries), entries.values(), strict=True):
        if isinstance(ready := getattr(entry, "cue", entry), Cue) or callable(entry):
            cues[name] = ready if isinstance(ready, Cue) else FunctionCue(name, entry)
            continue
        try:
            cues[name] = cue = cue_from_entry(entry, columns, texts)
            if not cue.can_be_saved:
                raise ValueError("a function can be given only in Python")
            phrases = {*cue.phrases(0), *cue.phrases(1)}
            if any(len(words(phrase)) > MAX_PHRASE_WORDS for phrase in phrases):
                raise ValueError(f"a phrase may have at most {MAX_PHRASE_WORDS} words")
        except ValueError as error:
            raise PessimixError(f'{place} has a mistake in the cue "{name}": {error}.') from None
        if (count := count + len(phrases)) > MAX_CUE_WORDS:
            raise PessimixError(f"{place} has {count:,} words or more, and the limit is {MAX_CUE_WORDS:,}.")
    return cues


def cue_line(name: str, cue: Cue, columns: Sequence[str]) -> str | None:
    """The cue as one line of a cues file. A function has none."""
    if not cue.can_be_saved:
        return None
    entry = cue.entry(columns)
    if len(entry.get("all", ())) == 1 and "and_in_other" not in entry:
        entry = {"words": entry.pop("all"), **entry}  # so that a word which she adds to it is another to look for
    return f"{quoted(name)}: {{{', '.join(f'{key}: {_written(value)}' for key, value in entry.items())}}}"


def quoted(text: str) -> str:
    """On one line, and read back as that text by any YAML parser."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).strip()


def _written(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    return quoted(value) if isinstance(value, str) else json.dumps(value)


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
