"""What a model stands to lose with a cue, in plain sentences."""

from pessimix.shortcuts.findings import Cell, Finding, Score, Stakes
from pessimix.shortcuts.summary import Summary

CELLS_NAMED = 2


def at_stake_in(finding: Finding, summary: Summary) -> str:
    """The worst rows of a cue with two values are as a rule those that its own sentence has just counted."""
    if not finding.stakes:
        return ""
    place = f" on {summary.iid.name}" * bool(summary.ood) + f" for “{finding.label}”" * bool(summary.labels)
    return what_is_at_stake(finding.stakes, finding.cue.many_valued, place)


def what_is_at_stake(stakes: Stakes, with_worst: bool = True, place: str = "") -> str:
    sentences = [f"The model's balanced accuracy{place} is {stakes.as_is.score:.0%}."]
    if stakes.reversed is None:
        sentences.append("The cue has no clear link with the label in these rows, so they cannot show its worth.")
    else:
        cases = {"if the link with the label stopped holding": stakes.unlinked, "if it reversed": stakes.reversed}
        if shown := [f"{it.score:.0%} ({_span(it)}) {case}" for case, it in cases.items() if it.score is not None]:
            sentences.append(f"That would be {', and '.join(shown)}.")
        if unshown := [f"{case} (anything from {_span(it)})" for case, it in cases.items() if it.score is None]:
            lacking = " and ".join(map(_count, stakes.scarce[:CELLS_NAMED])) or "too few that go against the link"
            sentences.append(f"These rows cannot show what it would be {' or '.join(unshown)}: they have {lacking}.")
    if with_worst and (worst := stakes.worst) and worst.recall != 1:
        rows = f"“{worst.label}” rows {worst.value}"
        sentences.append(f"It does worst on {rows}, and gets {worst.recall:.0%} of those {worst.rows:,} right.")
    return " ".join(sentences)


def _span(score: Score) -> str:
    return "{:.0%} to {:.0%}".format(*score.interval)


def _count(cell: Cell) -> str:
    return f"{f'only {cell.rows}' if cell.rows else 'no'} “{cell.label}” row{'s' * (cell.rows != 1)} {cell.value}"
