"""A scan in a few lines, for the console and the top of its page."""

from pessimix.scanning.describing import quoted
from pessimix.scanning.suspects import Scanned

LABELS_SHOWN = 6


def headline(found: Scanned) -> list[str]:
    rows, count = f"{found.rows:,} rows of {found.source}", len(found.suspects)
    if not count:
        return [f"Nothing in the {rows} looks like a shortcut.", "That proves nothing: a scan can miss one."]
    labels = list(dict.fromkeys(suspect.label for suspect in found.suspects))
    which = f", for {len(labels)} of the {len(found.labels)} labels: {quoted(labels)}" * (
        found.several and len(found.labels) > 1
    )
    return [
        f"{count} suspect{'s' * (count > 1)} in the {rows}{which}.",
        "No table can prove a cue unfair: you decide which your model should ignore.",
    ]


def summary(found: Scanned) -> list[str]:
    lines = [" ".join(headline(found))]
    if found.suspects:
        lines.append(
            f"“Alone” is the balanced accuracy of guessing from a suspect alone. Chance is {found.chance:.0%}."
        )
    for place, suspect in enumerate(found.suspects, 1):
        if found.several and (place == 1 or suspect.label != found.suspects[place - 2].label):
            lines += ["", f"For “{suspect.label}”:"]
        lines += [
            "",
            f"{place:2}. {suspect.name} ({suspect.kind}, {suspect.alone:.1%} alone)",
            f"    {suspect.sentence}",
        ]
        if suspect.repairable != "yes":
            lines.append(f"    {suspect.repair}")
        if suspect.symptoms:
            lines.append(f"    Its symptoms: {quoted(suspect.symptoms)}")
    rest = [f"Probably fair for “{each.label}”: {quoted(each.words, 8)}" for each in found.probably_fair]
    if len(rest) > LABELS_SHOWN + 1:
        rest[LABELS_SHOWN:] = [f"{len(rest) - LABELS_SHOWN} more labels have words that are probably fair."]
    rest += [f"Set aside: the column “{each.column}” {each.reason}." for each in found.set_aside]
    rest += found.notes
    return lines + [""] * bool(rest) + rest
