"""What a model stands to lose with a cue, in plain sentences."""

from pessimix.shortcuts.findings import Cell, Score, Stakes

CELLS_NAMED = 2


def what_is_at_stake(stakes: Stakes, with_worst: bool = True) -> str:
    sentences = [f"The model's balanced accuracy is {stakes.as_is.score:.0%}."]
    if stakes.reversed is None:
        sentences.append("The cue has no clear link with the label in these rows, so they cannot show its worth.")
    else:
        cases = {"if the link with the label stopped holding": stakes.unlinked, "if it reversed": stakes.reversed}
        if shown := [f"{it.score:.0%} ({_span(it)}) {case}" for case, it in cases.items() if it.score is not None]:
            sentences.append(f"That would be {', and '.join(shown)}.")
        if unshown := [f"{case} (anything from {_span(it)})" for case, it in cases.items() if it.score is None]:
            lacking = " and ".join(map(_count, stakes.scarce[:CELLS_NAMED])) or "too few that go against the link"
            sentences.append(f"These rows cannot show the score {' or '.join(unshown)}: they have {lacking}.")
    if with_worst and (worst := stakes.worst) and worst.recall != 1:
        rows = f"{worst.label} rows {worst.value}"
        sentences.append(f"It does worst on {rows}, and gets {worst.recall:.0%} of those {worst.rows:,} right.")
    return " ".join(sentences)


def _span(score: Score) -> str:
    return "{:.0%} to {:.0%}".format(*score.interval)


def _count(cell: Cell) -> str:
    return f"{f'only {cell.rows}' if cell.rows else 'no'} {cell.label} row{'s' * (cell.rows != 1)} {cell.value}"
