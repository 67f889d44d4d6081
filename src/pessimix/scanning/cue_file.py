"""A scan's cues.yaml: its suspects ready for an audit, and the probably fair words left for a person to decide."""

from pessimix.config.cues import cue_line, quoted
from pessimix.scanning.suspects import Scanned, Suspect

FILE_NAME = "cues.yaml"


def cue_file(found: Scanned) -> str:
    def line(suspect: Suspect) -> str:
        return f"{cue_line(suspect.name, suspect.cue, found.text_columns)}  # gives away {quoted(suspect.label)}"

    heading = "# Suspects, the most suspect first. Before a fix, delete any that your model may fairly use."
    first = {suspect.cue: suspect for suspect in reversed(found.suspects)}  # a cue may give several labels away
    lines = [heading if found.suspects else "# The scan found no suspect."]
    lines += [line(suspect) for suspect in found.suspects if first[suspect.cue] is suspect]
    if found.probably_fair:
        lines += ["", "# These seem to mean the label. Uncomment any that your model should not use."]
        lines += [f"# {line(fair)}" for fair in found.probably_fair]
    return "\n".join(lines) + "\n"
