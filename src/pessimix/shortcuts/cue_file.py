"""An audit's cues.yaml: its shortcuts ready for use, and what is only relied on left for a person to decide."""

from pessimix.config.cues import cue_line, quoted
from pessimix.names import distinct_names
from pessimix.shortcuts.findings import Finding, Findings

FILE_NAME = "cues.yaml"


def cue_file(found: Findings) -> str:
    shortcuts = _once_each(found.shortcuts, [])
    # A list that is convicted only through some of its words is still relied on as a whole.
    others = _once_each([finding for finding in found.all if finding.relied_on], shortcuts)
    names = distinct_names(finding.name or finding.cue.short_name() for finding in (*shortcuts, *others))
    lines = []
    for name, finding in zip(names, (*shortcuts, *others), strict=True):
        line = cue_line(name, finding.cue, found.summary.text_columns) or f"# {quoted(name)} is a Python function"
        lines.append(f"{line}  # pulls towards {quoted(finding.label)}")
    heading = "# Shortcuts: the model relies on these, and they break out of distribution."
    parts = [heading if shortcuts else "# Nothing was shown to be a shortcut.", *lines[: len(shortcuts)]]
    if others:
        parts += ["", "# The model also relies on these, and they may be fair. Uncomment any that it should not use."]
        parts += [f"# {line.removeprefix('# ')}" for line in lines[len(shortcuts) :]]
    return "\n".join(parts) + "\n"


def _once_each(findings: list[Finding], taken: list[Finding]) -> list[Finding]:
    """One cue can pull towards two labels."""
    first = {finding.cue: finding for finding in reversed([*taken, *findings])}
    return [finding for finding in findings if first[finding.cue] is finding and finding not in taken]
