"""One finding in plain sentences."""

from collections.abc import Iterable, Iterator, Sequence

from pessimix.config.audit import ScoringSettings
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.findings import Finding, Findings, Probe
from pessimix.shortcuts.verdicts import tests_of

EVIDENCE = {
    "counter-examples": "the wrong answers",
    "insert": "the effect of inserting it",
    "delete": "the effect of deleting it",
    "swap": "the effect of swapping it in",
}
EDITS = {
    "insert": "When {} is inserted into {}",
    "delete": "When {} is deleted from {}",
    "swap": "When {} is put in place of another word of its list in {}",
}
WORDS_NAMED = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(parts: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def explain(finding: Finding, sets: list[AnsweredSet], settings: ScoringSettings) -> str:
    if obstacle := finding.cue.obstacle(sets[0].texts):
        return f"It cannot be tested, as {sets[0].name} {obstacle}."
    label_map, points = sets[0].label_map, f"{100 * settings.pull_that_matters:g} points"
    others = [label for label in label_map.labels if label != label_map.names.get(finding.answer)]
    sentences = [_wrong_answers(finding, others[0] if len(others) == 1 else None)]
    sentences.append(_edits(finding, "it" if finding.reliance else finding.description))
    if not finding.rows:
        sentences.insert(0, "No row holds it, in the part that the model reads.")
    elif (errors := sum(each.errors for each in sets)) < settings.min_counter_examples and not finding.relied_on:
        sentences.append(_few_errors(errors))
    elif finding.rows_needed and not finding.relied_on and (finding.name or not finding.probes):
        sentences.append(_too_few(finding))
    if (test := finding.reliance) and test.interval[0] > 0 and test.p_value == 1 and test.recall_gap is not None:
        sentences.append(
            f"But it catches no clearly larger share of the “{finding.answer}” rows with it, so rows with it may only "
            "be harder."
        )
    if finding.too_weak:
        sentences.append(f"It was not shown to move the model by {points} on its own.")
    if finding.by_words_alone:
        sentences.insert(0, f"The verdict rests on {_telling_words(finding)}, not on the list as a whole.")
    if finding.evidence:
        sentences.append(f"Chance cannot explain {listed([EVIDENCE[name] for name in finding.evidence], 'or')}.")
    if finding.symptom_of:
        sentences.append(f"It is only a symptom of “{finding.symptom_of}”, which is the one to remove.")
    elif finding.relied_on and not finding.by_words_alone:
        sentences.append(_link(finding, sets, settings))
    elif finding.cleared:
        sentences.append(f"It is unlikely to move the model by as much as {points}.")
    elif finding.verdict == "no evidence" and not finding.too_weak:
        looks_real = any(each.interval[0] > 0 and each.p_value < 1 for each in tests_of(finding))
        start = "Among so many cues, that could be chance. So it" if looks_real else "That"
        sentences.append(f"{start} neither shows that the model relies on it, nor rules it out.")
    if finding.unprobed:
        which = "It was not" if not finding.probes else "Not all of its words were"
        sentences.append(f"{which} tested by editing rows, as the requests ran out.")
    return " ".join(filter(None, [*sentences, no_answers(finding)]))


def what_it_does(finding: Finding) -> str:
    """The one sentence that best shows it."""
    return _wrong_answers(finding) if _is_shown_by_real_rows(finding) else _edits(finding, finding.description)


def in_brief(finding: Finding) -> str:
    """The figures of that sentence, to stand beside the cue's name."""
    if finding.by_words_alone:
        return f"through {_telling_words(finding)}"
    if (test := finding.reliance) and _is_shown_by_real_rows(finding):
        return f"wrongly given to {test.rate:.0%} of rows with it, {test.control_rate:.0%} without"
    if not finding.probes:
        return ""
    kind, edited = _clearest_edit(finding), {"insert": "inserted", "delete": "deleted", "swap": "swapped in"}
    return f"{_change(finding.probes[kind], kind) or 'no change'} when it is {edited[kind]}"


def no_answers(finding: Finding) -> str:
    count = finding.iid.unanswered + (finding.ood.unanswered if finding.ood else 0)
    if not (test := finding.refusals) or not (finding.provokes or test.rate):
        return f"The model gave no answer on {counted(count, 'row')} with it." if count else ""
    rows, others = f"the {counted(test.rows, 'row')} with {finding.description}", "of those without"
    if test.edited:
        rows, others = f"{counted(test.rows, 'row')} into which {finding.description} is inserted", "with another word"
    chance = " Chance cannot explain that." * finding.provokes
    return f"The model gives no answer on {test.rate:.0%} of {rows}, against {test.control_rate:.0%} {others}.{chance}"


def untested(found: Findings, sets: list[AnsweredSet]) -> Iterator[str]:
    """What a reader could take for tested, and why it was not."""
    blocked = [(cue, each, why) for cue in found.cues for each in sets if (why := cue.cue.obstacle(each.texts))]
    yield from (f'the cue "{cue.name}" is not tested on {each.name}, which {why}.' for cue, each, why in blocked)
    if absent := [cue.title for cue in found.cues if not cue.rows and not cue.cue.obstacle(sets[0].texts)]:
        yield f"no row holds the cue {' or '.join(absent)}, in the part that the model reads. Check its spelling."
    if (errors := sum(each.errors for each in sets)) < found.summary.scoring.min_counter_examples:
        yield _few_errors(errors)
    if len(sets) == 1:
        return
    if reason := _missing_classes(sets, sets[0].label_map.model_labels):
        yield f"{reason}, and a shortcut shows only where both files have its label and another."
    elif not found.tested_for_shortcuts:
        yield "no cue had enough rows for both tests, so none could be shown to be a shortcut. Give more rows."


def _few_errors(errors: int) -> str:
    return (
        f"The model gets {f'only {errors}' if errors else 'none'} of the rows wrong, so its errors cannot clear a cue. "
        "If it was trained on these rows, audit others."
    )


def _missing_classes(sets: list[AnsweredSet], labels: Iterable[str]) -> str:
    """Why no link with one of these labels of the model's can be tested, if a file's classes are the cause."""
    for each in sets:
        names, present = each.label_map.names, each.label_map.labels
        if len(present) == 1:
            return f"every row of {each.name} is labelled {present[0]}"
        if missing := sorted({name for label in labels if (name := names.get(label, label)) not in present}):
            return f"no row of {each.name} is labelled {' or '.join(missing)}"
    return ""


def _telling_words(whole: Finding) -> str:
    flagged = [word.description for word in whole.words if word.verdict == whole.verdict]
    return listed(flagged[:WORDS_NAMED] + [f"{len(flagged) - WORDS_NAMED} more"] * (len(flagged) > WORDS_NAMED))


def _is_shown_by_real_rows(finding: Finding) -> bool:
    return bool(finding.reliance) and ("counter-examples" in finding.evidence or not finding.evidence)


def _wrong_answers(finding: Finding, other_label: str | None = None) -> str:
    if not (test := finding.reliance):
        return ""
    rows = f"“{other_label}” rows with" if other_label else "rows of another label with"
    return (
        f"The model wrongly answers “{finding.answer}” on {test.rate:.0%} of the {test.counter_examples:,} {rows} "
        f"{finding.description}, against {test.control_rate:.0%} of those without."
    )


def _clearest_edit(finding: Finding) -> str:
    return min(finding.probes, key=lambda kind: finding.probes[kind].p_value)


def _change(probe: Probe, kind: str, with_interval: bool = False) -> str:
    """An effect is what the cue adds, so deleting it does the opposite."""
    if not (points := round(100 * probe.effect)):
        return ""
    ends = sorted(round(100 * end) * (1 if points > 0 else -1) for end in probe.interval)
    interval = " ({} to {})".format(*ends).replace("-", "−") * with_interval
    direction = "likelier" if (points > 0) != (kind == "delete") else "less likely"
    return f"{counted(abs(points), 'point')}{interval} {direction}"


def _edits(finding: Finding, subject: str) -> str:
    if not finding.probes:
        return ""
    probe = finding.probes[kind := _clearest_edit(finding)]
    edit = EDITS[kind].format(subject, counted(probe.rows, "row"))
    change = f"{change} than" if (change := _change(probe, kind, with_interval=True)) else "about as likely as"
    return f"{edit}, the model finds “{finding.answer}” {change} when other words are."


def _too_few(finding: Finding) -> str:
    start = f"There are too few rows to test it{' without editing them' * bool(finding.probes)}"
    if finding.rows >= (finding.rows_needed or 0):
        return f"{start}: nearly every row with another label has it, so you need more rows without it."
    return f"{start}: you need about {finding.rows_needed:,} that hold it, and there are {finding.rows:,}."


def _link(finding: Finding, sets: list[AnsweredSet], settings: ScoringSettings) -> str:
    if finding.ood is None:
        return "It may be a fair cue."
    if not (test := finding.spuriousness):
        start = "It may be a fair cue: its link with the true label cannot be tested"
        if obstacle := finding.cue.obstacle(sets[1].texts):
            return f"{start}, as {sets[1].name} {obstacle}."
        reason = _missing_classes(sets, [finding.answer])
        return f"{start}, as {reason or f'each file needs {settings.min_support} different texts that hold it'}."
    odds = (
        f"it multiplies the odds that a row is “{finding.answer}” by {test.iid_odds_ratio:.1f} in {sets[0].name}, "
        f"and by {test.ood_odds_ratio:.1f} in {sets[1].name}"
    )
    if finding.shortcut:
        return f"Its link with the true label breaks: {odds}."
    return f"It may be a fair cue, as its link with the true label was not shown to break: {odds}."
