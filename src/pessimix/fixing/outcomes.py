"""What became of one cue: has the reliance gone, turned round, or moved to a word that travels with the cue?"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from pessimix.config.audit import ScoringSettings
from pessimix.cues.kinds import AnyWord, Cue
from pessimix.fixing.company import keeps_company
from pessimix.fixing.evidence import MIN_ROWS, PROBE_ROWS, Effect, Evidence, Examined
from pessimix.fixing.problem import Problem
from pessimix.shortcuts.statistics import Z

SMALL = ScoringSettings.pull_that_matters
# What each test must clearly exceed to show reliance, as in an audit.
MARGINS = {"false_alarms": 0.0} | dict.fromkeys(("added", "deleted"), ScoringSettings.min_probe_effect)
WORST_FIRST = "reversed", "remains", "overshot", "reduced", "unclear", "untested", "gone", "unused"
LARGE = 0.1  # a gap between real rows that is too large to overlook, however few they are
COMPANIONS, COMPANION_LIFT, COMPANION_Z = 5, 3, 4


@dataclass(frozen=True)
class Outcome:
    status: str  # one of WORST_FIRST, or collapsed
    before: Evidence
    after: Evidence
    remaining_words: list[str]  # of a list: those that the model still relies on,
    reversed_words: list[str]  # and those that now count against the label
    moved_to: list[str]

    @property
    def label(self) -> int:
        """The one that the cue stood for."""
        return self.after.label

    @property
    def is_worrying(self) -> bool:
        return self.status == "overshot" or bool(self.moved_to or self.reversed_words)


def outcome_of(cue: Cue, old: Examined, new: Examined) -> Outcome:
    """A cue of many values is tested for each label that some of them go with, and its worst outcome stands."""
    if not cue.many_valued:
        label = _label_of(cue, old)
        borrowed = _borrowed(cue, label, new.problem)
        return _outcome(Evidence(old, cue, label, 1, borrowed), Evidence(new, cue, label, 1, borrowed))
    favouring = _favouring_values(cue, new.problem)
    found = [
        _outcome(*(Evidence(model, cue, label, _widening(len(favouring)), held=held) for model in (old, new)))
        for label, held in favouring.items()
    ]
    return min(found, key=lambda outcome: WORST_FIRST.index(outcome.status))


def _favouring_values(cue: Cue, problem: Problem) -> dict[int, tuple[int, ...]]:
    """For each label that the cue clearly tells of, the values in which it is commoner than usual."""
    counts = problem.counts(cue)
    excess = counts - np.outer(counts.sum(1), problem.shares)
    clarity = excess.clip(min=0).sum(0) / np.sqrt(counts.sum(0) + 1)
    labels = [label for label in np.argsort(-clarity).tolist() if clarity[label] >= min(Z, clarity.max())]
    # Of two labels, either tells all. The rarer is the one whose false alarms a user minds.
    labels = labels[:1] if len(problem.labels) == 2 else labels
    return {label: tuple(np.flatnonzero(excess[:, label] > 0).tolist()) for label in labels}


def _widening(tests: int) -> float:
    return -float(special.ndtri(0.025 / max(1, tests))) / Z


def _outcome(before: Evidence, after: Evidence) -> Outcome:
    cue, label, old, new, problem = after.cue, after.label, before.model, after.model, after.model.problem
    widening = _widening(len(members := cue.members()))
    words = [(Evidence(old, word, label, widening), Evidence(new, word, label, widening)) for word in members]
    parts, was, decisive = [(before, after), *words], before.decisive, after.decisive
    left = [(getattr(then, test), getattr(now, test)) for then, now in parts for test in _shown(now)]
    # A model that hardly errs may have learned these rows by heart, and then only an edit can rule a cue out.
    is_telling = cue.can_edit or (new.answers.chosen != problem.dev.gold).sum() >= MIN_ROWS

    if any(_misses_real_rows(*part) for part in parts) or _has_turned(before, after):
        status = "reversed"
    elif left:
        status = "reduced" if all(then and now.value < then.value / 2 for then, now in left) else "remains"
    elif _fell_below_zero(was, decisive, MARGINS["added"] if cue.can_edit else SMALL) and (
        cue.can_edit or not after.is_harder
    ):
        status = "overshot"
    elif not was or not decisive or not any(len(cue.rows(rows.texts)) for rows in (problem.train, problem.dev)):
        status = "untested"
    elif max(-decisive.low, decisive.high) >= SMALL or not is_telling:
        status = "unclear"
    elif was.value < SMALL and not any(_shown(then) for then, _ in parts):
        status = "unused"
    else:
        status = "unclear" if _may_mislead(after) else "gone"
    return Outcome(
        status,
        before,
        after,
        [now.cue.short_name() for _, now in words if _shown(now)],
        [now.cue.short_name() for then, now in words if _misses_real_rows(then, now) or _counts_against(then, now)],
        [word.short_name() for word in _companions(cue, problem) if _grew(word, label, old, new)],
    )


def _may_mislead(after: Evidence) -> bool:
    """On real rows. An edit cannot show a reliance on the company that a cue keeps, so those rows must rule it out."""
    if not (gap := after.false_alarms) or gap.high < LARGE:
        return False
    return gap.value >= LARGE or (after.cue.can_edit and keeps_company(after.cue, after.model.problem))


def _label_of(cue: Cue, model: Examined) -> int:
    """The model's own leaning, which for one trained elsewhere need not be that of these training rows."""
    added = model.probe(cue).get("insert")
    return int(np.argmax(added.effect)) if added and max(added.effect) > SMALL else model.problem.favoured_label(cue)


def _borrowed(cue: Cue, label: int, problem: Problem) -> tuple[int, ...]:
    """Only beside an edit, since rows that a model has learned can show its reliance and cannot rule it out."""
    in_dev, in_train = (
        [row for row in cue.rows(rows.texts).tolist() if rows.gold[row] != label]
        for rows in (problem.dev, problem.train)
    )
    return tuple(in_train[:PROBE_ROWS]) if cue.can_edit and len(in_dev) < MIN_ROWS else ()


def _shown(evidence: Evidence) -> list[str]:
    """The tests that show reliance."""
    margins = MARGINS if evidence.cue.can_edit else {"lean": 0.0}
    return [test for test, margin in margins.items() if (effect := getattr(evidence, test)) and effect.low > margin]


def _misses_real_rows(before: Evidence, after: Evidence) -> bool:
    """A source or a topic may just be harder. So the whole lean must have turned, by half of what it was."""
    is_missing = _fell_below_zero(before.recall, after.recall, LARGE)
    if after.cue.can_edit or not (before.lean and after.lean):
        return is_missing
    has_turned = _fell_below_zero(before.lean, after.lean, LARGE) and -after.lean.value > before.lean.value / 2
    return is_missing and has_turned and bool(after.false_alarms) and not after.is_harder


def _has_turned(before: Evidence, after: Evidence) -> bool:
    """An added word lacks the words that come with it, so it may count against a label that its real rows keep."""
    if not before.added or not after.added or _shown(after) or not _counts_against(before, after):
        return False
    return not after.recall or after.recall.value < 0 or -after.added.value > before.added.value / 2


def _counts_against(before: Evidence, after: Evidence) -> bool:
    """On average over any rows and the label's own. Those alone can only fall, so they would overstate it."""

    def average(evidence: Evidence) -> Effect | None:
        first, second = evidence.added, evidence.added_to_own
        return first.averaged(second) if first and second else None

    now = average(after) if after.added and after.added.value < 0 else None
    return bool(now and now.high < -SMALL) and _fell_below_zero(average(before), now, SMALL)


def _fell_below_zero(before: Effect | None, after: Effect | None, margin: float) -> bool:
    """Rows with a cue may be harder than the rest for any model, which is not the fix's doing."""
    return bool(before and after and after.high < min(0, before.value) - margin)


def _grew(word: Cue, label: int, old: Examined, new: Examined) -> bool:
    after = Evidence(new, word, label).added
    if not after or after.value <= SMALL or not (before := Evidence(old, word, label).added):
        return False
    least_growth = after.value - before.value - math.hypot(before.high - before.value, after.high - after.value)
    return least_growth > SMALL


def _companions(cue: Cue, problem: Problem) -> list[Cue]:
    """The words that are far commoner in the cue's training rows than in the others."""
    if cue.many_valued:
        return []
    texts = problem.train.texts
    holders = texts.take(cue.rows(texts))
    removed = frozenset().union(*(each.vocabulary for each in problem.cues.values()))
    scores = {}
    for segment, index in enumerate(holders.indexes):
        for word, count in index.word_counts.items():
            elsewhere = texts.indexes[segment].word_counts[word] - count + 1
            expected = elsewhere * len(holders) / (len(texts) - len(holders) + 1)
            if count >= max(MIN_ROWS, COMPANION_LIFT * expected) and word not in removed:
                scores[AnyWord((word,), segment)] = (count - expected) / math.sqrt(count + expected)
    return [word for word in sorted(scores, key=lambda word: -scores[word])[:COMPANIONS] if scores[word] > COMPANION_Z]
