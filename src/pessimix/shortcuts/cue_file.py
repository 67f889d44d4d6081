"""An audit's cues.yaml: its shortcuts ready for use, and what is only relied on left for a person to decide."""

from pessimix.config.cues import cue_line, quoted
from pessimix.cues.kinds import Cue
from pessimix.names import distinct_names
from pessimix.shortcuts.findings import Finding, Findings
from pessimix.shortcuts.tally import FLAGGED, Tally

FILE_NAME = "cues.yaml"


def cue_file(found: Findings) -> str:
    shortcuts, others = [], []
    convicted, lines = {finding.cue for finding in found.shortcuts}, cue_lines(found)
    for cue, finding in _flagged(found).items():
        entry = lines[cue] or f"{quoted(finding.title)} is a Python function"
        line = f"{entry}  # leads the model to answer {quoted(finding.answer)}"
        if cue in convicted:
            shortcuts.append(line if lines[cue] else f"# {line}")
        else:
            others.append(f"# {line}")
    heading = "# Shortcuts: the model relies on these, and they stop being right on the rows from elsewhere."
    parts = [heading if shortcuts else "# Nothing was shown to be a shortcut.", *shortcuts]
    if others:
        parts += ["", "# The model also relies on these, and they may be fair. Uncomment any that it should not use."]
    return "\n".join([*parts, *others]) + "\n"


def cue_lines(found: Findings) -> dict[Cue, str | None]:
    """The line of each cue that is relied on and is no symptom, under a name of its own. A function has none."""
    flagged = _flagged(found)
    names = distinct_names(finding.title for finding in flagged.values())
    return {cue: cue_line(name, cue, found.summary.text_columns) for name, cue in zip(names, flagged, strict=True)}


def _flagged(found: Findings) -> dict[Cue, Finding]:
    """One cue can pull towards two labels. A list that only some of its words convict is relied on as a whole."""
    tally, first = Tally(found.all, found.summary.text_columns), dict[Cue, Finding]()
    shortcuts = [it for it in found.shortcuts if it.part_of or tally.speaker(it) is it]
    for finding in (*shortcuts, *tally.with_verdict(*FLAGGED)):
        first.setdefault(finding.cue, finding)
    return first
