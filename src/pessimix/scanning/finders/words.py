"""Words whose link with the label their meaning does not explain."""

from collections.abc import Iterator, Sequence

import numpy as np
import regex

from pessimix.cues.kinds import AnyWord
from pessimix.cues.views import View
from pessimix.names import shorten
from pessimix.scanning.companions import companions
from pessimix.scanning.fairness import SAME_MEANING, Fairness
from pessimix.scanning.finders.base import Candidate
from pessimix.scanning.links import Link
from pessimix.scanning.sample import Sample
from pessimix.scanning.vocabulary import marks_of

MOST_WORDS, MOST_PAIRS = 4_000, 2_000
LEAST_Z, LEAST_LOG_ODDS = 3.0, 1.1
PAIR_LOG_ODDS, PAIR_SHARE, PAIR_ROWS = 2.0, 0.005, 10
GRAMMAR_SHARE, GRAMMAR_LOG_ODDS = 0.05, 0.8  # a word that other labels' rows often hold needs a stronger link
MOST_LEADS, MOST_FAIR = 40, 12  # of unexplained words in all, and of explained ones for each label
BOILERPLATE_WORDS = 4
BOILERPLATE = 1.7  # how unfair it looks: more than any format that it may bring with it
MEMBER_Z = 1.0
LONGEST_NAME = 40
_WORD = regex.compile(r"[\p{L}\p{N}\p{So}\p{Sc}]")  # punctuation is left to the formats


def find(sample: Sample) -> Iterator[Candidate]:
    for segment in sample.segments:
        words = [word for word in View.of_words(sample.texts, segment, MOST_WORDS).words if _WORD.search(word)]
        pairs = _common_pairs(sample, segment)
        if not words:
            continue
        z, log_odds = _links(sample, words + pairs, segment)
        labels, best = z.argmax(1), z.max(1)
        least = np.repeat([LEAST_LOG_ODDS, PAIR_LOG_ODDS], [len(words), len(pairs)])
        is_linked = (best >= LEAST_Z) & (np.take_along_axis(log_odds, labels[:, None], 1)[:, 0] >= least)
        leads = [place for place in np.argsort(-best, kind="stable").tolist() if is_linked[place]]

        taken: set[str] = set()
        groups = {}
        for place in leads[:MOST_LEADS]:
            lead = (words + pairs)[place]
            if taken.isdisjoint(lead.split()):
                cue = AnyWord(companions(sample, lead, segment), segment)
                if sum(word[0].isalnum() for word in cue.vocabulary) >= BOILERPLATE_WORDS:
                    taken |= cue.vocabulary
                    yield _candidate(sample, cue, segment, unfairness=BOILERPLATE, is_boilerplate=True)
                else:
                    groups[lead] = cue.words
        if sample.meaning:
            lone = [place for place in leads if place < len(words) and words[place] not in taken]
            fairness = Fairness.of(sample, words, marks_of(sample, words, segment))
            yield from _by_meaning(sample, segment, words, z[: len(words)], lone, fairness, groups)


def _by_meaning(
    sample: Sample,
    segment: int,
    words: Sequence[str],
    z: np.ndarray,
    leads: list[int],
    fairness: Fairness,
    groups: dict[str, tuple[str, ...]],
) -> Iterator[Candidate]:
    labels = z.argmax(1)
    taken = np.zeros(len(words), bool)
    for label in range(len(sample.labels)):
        names = np.flatnonzero(fairness.names_a_group[:, label] & (labels == label) & (z[:, label] >= MEMBER_Z))
        if len(names) > 1 and set(names) & set(leads):
            taken[names] = True
            cue = AnyWord(tuple(words[place] for place in names[np.argsort(-z[names, label])]), segment)
            yield _candidate(sample, cue, segment, name="names of groups")
    unexplained = fairness.unexplained[np.arange(len(words)), labels]
    is_fair = fairness.is_fair[np.arange(len(words)), labels]
    for label in range(len(sample.labels)):
        for place in [each for each in leads if is_fair[each] and labels[each] == label and not taken[each]][
            :MOST_FAIR
        ]:
            yield _candidate(sample, AnyWord((words[place],), segment), segment, is_fair=True)
    unfair = sorted((place for place in leads if not is_fair[place]), key=lambda at: -z[at].max() * unexplained[at])
    for lead in unfair[:MOST_LEADS]:
        if taken[lead]:
            continue
        is_alike = fairness.vectors @ fairness.vectors[lead] >= SAME_MEANING
        family = [place for place in unfair if is_alike[place] and labels[place] == labels[lead] and not taken[place]]
        phrases = [phrase for place in family for phrase in groups.get(words[place], [words[place]])]
        cue = AnyWord.of(phrases or [words[lead]], segment)
        taken |= np.isin(words, list(cue.vocabulary))
        yield _candidate(sample, cue, segment, unfairness=float(unexplained[lead]))


def _common_pairs(sample: Sample, segment: int) -> list[str]:
    """Boilerplate may be made of words that are each common everywhere."""
    index = sample.texts.indexes[segment]
    least = max(PAIR_ROWS, PAIR_SHARE * len(sample.texts))
    while len(pairs := index.common_pairs(int(least))) > MOST_PAIRS:
        least *= 1.2 * len(pairs) / MOST_PAIRS
    return list(map(" ".join, pairs))


def _links(sample: Sample, phrases: Sequence[str], segment: int) -> tuple[np.ndarray, np.ndarray]:
    """(phrases, labels) twice: each link's z, and its log odds ratio less what length and grammar would give."""
    marks, is_label = marks_of(sample, phrases, segment)[sample.finding], sample.is_label[sample.finding]
    counts = marks.T @ is_label
    links = Link.of_each(counts, is_label.sum(0))
    own, other = Link(counts.sum(0), counts.sum(), links.labelled, links.rows).rates
    log_odds = links.log_odds - np.log((own + 1) / (other + 1)).clip(min=0)
    return links.z, log_odds - GRAMMAR_LOG_ODDS * (links.rates[1] > GRAMMAR_SHARE)


def _candidate(
    sample: Sample,
    cue: AnyWord,
    segment: int,
    name: str = "",
    unfairness: float = 1.0,
    is_fair: bool = False,
    is_boilerplate: bool = False,
) -> Candidate:
    words = list(dict.fromkeys(word for phrase in cue.words for word in phrase.lower().split()))
    name = name or shorten(", ".join(cue.words), LONGEST_NAME)
    inside = sample.inside(segment)
    subject = AnyWord(tuple(shorten(phrase, 2 * LONGEST_NAME) for phrase in cue.words)).describe(False) + inside
    return Candidate(cue, "words", name + inside, subject, words, (), unfairness, is_fair, is_boilerplate)
