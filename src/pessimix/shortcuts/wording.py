"""Findings in plain sentences."""

from collections.abc import Iterable, Iterator

from pessimix.config.audit import ScoringSettings
from pessimix.shortcuts.answered import AnsweredSet
from pessimix.shortcuts.findings import Finding, Findings
from pessimix.shortcuts.stakes_wording import what_is_at_stake

EVIDENCE = {
    "counter-examples": "its counter-examples",
    "insert": "inserting it",
    "delete": "deleting it",
    "swap": "swapping it in",
}
WORDS_NAMED = 5


def headline(found: Findings, limit: int = 3) -> list[str]:
    """Sentences that count the findings, then one for each named cue and each of the worst others."""
    summary = found.summary
    shortcuts, relied_on = found.with_verdict("shortcut"), found.with_verdict("relied on")
    total = f"{len(found.all):,} candidates"
    if summary.ood is None:
        first = (
            f"The model relies on {len(relied_on):,} of {total}. "
            "Only a person or an out-of-distribution set can tell whether it should."
        )
    else:
        first = f"Against {summary.ood.name}, none of {total} was shown to be a shortcut."
        if shortcuts:
            verb = "is a shortcut" if len(shortcuts) == 1 else "are shortcuts"
            first = f"Against {summary.ood.name}, {len(shortcuts):,} of {total} {verb}."
        if relied_on:
            first += f" The model relies on {len(relied_on):,} {'more ' if shortcuts else ''}that may be fair."
    if symptoms := sum(bool(finding.symptom_of) for finding in found.all):
        first += (
            f" {symptoms:,} more {'is only a symptom' if symptoms == 1 else 'are only symptoms'} of what it relies on."
        )
    first += (
        f" Of the rest, {summary.cleared:,} are cleared, {summary.inconclusive:,} were tested with no clear result, "
        f"and {summary.untestable:,} could not be tested."
    )
    worst = [finding for finding in (shortcuts if summary.ood else relied_on) if not finding.name][:limit]
    if untestable := ", ".join(f"“{finding.title}”" for finding in found.suspects if finding.verdict == "undecided"):
        first += f" Among those is what the scan suspects of giving the label away: {untestable}."
    return [
        first,
        *(f"{it.name}: {'cleared' if it.cleared else it.verdict}. {it.meaning}{_stakes(it)}" for it in found.cues),
        *(_what_it_does(it) + _stakes(it) for it in worst),
    ]


def tests_allowed(found: Findings) -> str:
    tests = found.summary.tests
    if "attribution" in tests:
        kind = "This model has gradients, so attribution proposed candidates, beside every common word and phrase."
    else:
        kind = "There was no attribution, which needs gradients. Every common word and phrase was a candidate."
    if "probes" in tests:
        return f"{kind} They were tested on counter-examples and by probes, which edit a row and ask the model again."
    return f"{kind} The model was not asked about edited rows, so they were tested on counter-examples alone."


def explain(finding: Finding, sets: list[AnsweredSet], settings: ScoringSettings) -> str:
    if obstacle := finding.cue.obstacle(sets[0].texts):
        return f"It cannot be tested, as {sets[0].name} {obstacle}."
    label_map, points = sets[0].label_map, f"{100 * settings.pull_that_matters:g} points"
    others = [label for label in label_map.labels if label != label_map.names.get(finding.label)]
    sentences = [_counter_examples(finding, others[0] if len(others) == 1 else None), _probes(finding)]
    if not finding.rows:
        sentences.insert(0, "No row holds it, in the part that the model reads.")
    elif (errors := sum(each.errors for each in sets)) < settings.min_counter_examples and not finding.relied_on:
        sentences.append(_few_errors(errors))
    elif finding.rows_needed and (finding.name or not finding.probes):
        sentences.append(_too_few(finding))
    if (test := finding.reliance) and test.interval[0] > 0 and test.p_value == 1 and test.recall_gap is not None:
        sentences.append(
            f"But it finds no clearly larger share of the {finding.label} rows there ({100 * test.recall_gap:+.0f} "
            "points), so those rows may only be harder."
        )
    if finding.too_weak:
        sentences.append(f"It was not shown to move the model by {points} on its own, so it is not flagged.")
    flagged = [word for word in finding.words if word.verdict == finding.verdict and word.relied_on]
    if flagged:
        listed = ", ".join(f"“{word.name}” → {word.label}" for word in flagged[:WORDS_NAMED])
        more = f" and {len(flagged) - WORDS_NAMED} more" * (len(flagged) > WORDS_NAMED)
        scope = "some of its words, not on the list as a whole" if finding.by_words_alone else "these words alone too"
        sentences.append(
            f"The verdict {'rests on' if finding.by_words_alone else 'holds for'} {scope}: {listed}{more}."
        )
    if finding.evidence:
        sentences.append(f"Reliance is shown by {' and by '.join(EVIDENCE[name] for name in finding.evidence)}.")
    if finding.symptom_of:
        sentences.append(f"It is only a symptom of “{finding.symptom_of}”, which is the one to remove.")
    elif finding.relied_on and not finding.by_words_alone:
        sentences.append(_link(finding, sets, settings))
    elif finding.cleared:
        sentences.append(f"It is unlikely to pull by as much as {points}.")
    elif finding.verdict == "no evidence" and not finding.too_weak:
        sentences.append("That neither shows reliance nor rules it out.")
    return " ".join(filter(None, sentences))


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
        yield "no candidate had enough rows for both tests, so none could be shown to be a shortcut. Give more rows."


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


def _stakes(finding: Finding) -> str:
    """A mined word's worst cell is seldom more than the model's worst class."""
    return f" {what_is_at_stake(finding.stakes, finding.is_whole)}" if finding.stakes else ""


def _what_it_does(finding: Finding) -> str:
    return _counter_examples(finding) if "counter-examples" in finding.evidence else _probes(finding)


def _counter_examples(finding: Finding, other_label: str | None = None) -> str:
    if not (test := finding.reliance):
        return ""
    rows = f"{other_label} rows" if other_label else "rows that have another label"
    rates = " Those are its false-positive rates with and without it." * bool(other_label and finding.name)
    return (
        f"With {finding.description}, the model wrongly answers {finding.label} on {test.rate:.0%} of "
        f"the {test.counter_examples:,} {rows}, against {test.control_rate:.0%} without.{rates}"
    )


def _probes(finding: Finding) -> str:
    if not finding.probes:
        return ""
    kind = min(finding.probes, key=lambda kind: finding.probes[kind].p_value)
    probe = finding.probes[kind]
    edit = {
        "insert": "Inserting {} into",
        "delete": "Deleting {} from",
        "swap": "Putting {} in place of another of its list in",
    }
    rises = (probe.effect >= 0) == (kind != "delete")
    return (
        f"{edit[kind].format(finding.description)} {probe.rows} rows leaves the probability of {finding.label} "
        f"{abs(100 * probe.effect):.0f} points {'higher' if rises else 'lower'} than the same edit of other words."
    )


def _too_few(finding: Finding) -> str:
    start = (
        "There are too few rows to test it on counter-examples"
        if finding.probes
        else "There are too few rows to test it"
    )
    if finding.rows >= (finding.rows_needed or 0):
        return f"{start}: nearly every row with another label has it, so you need more rows without it."
    return f"{start}: you need about {finding.rows_needed:,} that hold it, and there are {finding.rows:,}."


def _link(finding: Finding, sets: list[AnsweredSet], settings: ScoringSettings) -> str:
    if finding.ood is None:
        return "Only a person or an out-of-distribution set can tell whether the model should rely on it."
    if not (test := finding.spuriousness):
        if obstacle := finding.cue.obstacle(sets[1].texts):
            return f"Its link with the true label cannot be tested out of distribution, as {sets[1].name} {obstacle}."
        if reason := _missing_classes(sets, [finding.label]):
            return f"Its link with the true label cannot be tested out of distribution, since {reason}."
        return (
            "There are too few comparable rows to tell whether its link with the true label holds out of "
            f"distribution: each file needs {settings.min_support} different texts that hold it."
        )
    odds = f"its odds ratio is {test.iid_odds_ratio:.1f} in distribution and {test.ood_odds_ratio:.1f} outside it"
    if finding.shortcut:
        return f"Its link with the true label breaks: {odds}."
    return f"Its link with the true label was not shown to break, so it may be a fair cue: {odds}."
