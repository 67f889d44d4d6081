"""Words whose link with the label their meaning does not explain."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import regex
from scipy.sparse import csr_array

from pessimix.cues.kinds import AnyWord
from pessimix.cues.views import View
from pessimix.cues.words import UNSPACED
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
        if not words:
            continue
        phrases = words + _common_pairs(sample, segment)
        marks = marks_of(sample, phrases, segment)
        z, log_odds = _links(sample, marks)
        log_odds = np.take_along_axis(log_odds, z.argmax(1, keepdims=True), 1)[:, 0]
        is_word = np.arange(len(phrases)) < len(words)
        is_lead = (z.max(1) >= LEAST_Z) & (log_odds >= np.where(is_word, LEAST_LOG_ODDS, PAIR_LOG_ODDS))
        sharpest = np.argsort(-z.max(1) * log_odds, kind="stable")
        for place in islice((place for place in sharpest if is_lead[place]), MOST_LEADS):
            cue = AnyWord(companions(sample, phrases[place], segment), segment)
            if _length(cue) >= BOILERPLATE_WORDS:
                # What stands mostly in these rows is spoken for, while "thanks" may be common elsewhere too.
                is_inside = marks[cue.rows(sample.texts)].sum(0) > marks.sum(0) / 2
                is_lead &= ~(is_inside & [cue.vocabulary.issuperset(phrase.split()) for phrase in phrases])
                yield _candidate(sample, cue, segment, BOILERPLATE, is_boilerplate=True)
        if sample.meaning:
            fairness = Fairness.of(sample, words, marks[:, is_word])
            yield from _by_meaning(sample, segment, np.array(words, object), z[is_word], is_lead[is_word], fairness)


def _by_meaning(
    sample: Sample, segment: int, words: np.ndarray, z: np.ndarray, is_lead: np.ndarray, fairness: Fairness
) -> Iterator[Candidate]:
    labels, z = z.argmax(1), z.max(1)
    own = np.arange(len(words)), labels
    is_fair, unexplained, is_lead = fairness.is_fair[own], fairness.unexplained[own], is_lead.copy()

    def clearest(chosen: np.ndarray, weights: np.ndarray = z) -> np.ndarray:
        return np.flatnonzero(chosen)[np.argsort(-weights[chosen], kind="stable")]

    for label in range(len(sample.labels)):
        names = clearest(fairness.names_a_group[own] & (labels == label) & (z >= MEMBER_Z))
        if len(names) > 1 and is_lead[names].any():
            is_lead[names] = False
            groups = _candidate(sample, AnyWord(tuple(words[names]), segment), segment)
            yield replace(groups, name=f"names of groups{sample.inside(segment)}")
        for place in clearest(is_lead & is_fair & (labels == label))[:MOST_FAIR]:
            fair = _candidate(sample, AnyWord((words[place],), segment), segment)
            # Words that plainly mean the label are listed first.
            yield replace(fair, is_fair=True, unfairness=1 if fairness.means_label[place, label] else 0.5)
    is_lead &= ~is_fair
    for lead in islice((place for place in clearest(is_lead, z * unexplained) if is_lead[place]), MOST_LEADS):
        is_alike = fairness.vectors @ fairness.vectors[lead] >= SAME_MEANING
        synonyms = words[clearest(is_lead & is_alike & (labels == labels[lead]))]
        phrases = companions(sample, words[lead], segment)
        cue = AnyWord.of([*phrases, *(word for word in synonyms if word not in AnyWord(phrases).vocabulary)], segment)
        is_lead &= [word not in cue.vocabulary for word in words]
        yield _candidate(sample, cue, segment, unexplained[lead])


def _length(cue: AnyWord) -> float:
    """In words. A script with no spaces is cut into characters, and about three of them make a word."""
    return sum(1 / 3 if regex.match(f"[{UNSPACED}]", word) else word[0].isalnum() for word in cue.vocabulary)


def _common_pairs(sample: Sample, segment: int) -> list[str]:
    """Boilerplate may be made of words that are each common everywhere."""
    index = sample.texts.indexes[segment]
    least = max(PAIR_ROWS, PAIR_SHARE * len(sample.texts))
    while len(pairs := index.common_pairs(int(least))) > MOST_PAIRS:
        least *= 1.2 * len(pairs) / MOST_PAIRS
    return list(map(" ".join, pairs))


def _links(sample: Sample, marks: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """(phrases, labels) twice: each link's z, and its log odds ratio less what length and grammar would give."""
    marks, is_label = marks[sample.finding], sample.is_label[sample.finding]
    counts = marks.T @ is_label
    links = Link.of_each(counts, is_label.sum(0), sample.labels_a_row)
    own, other = Link(counts.sum(0), links.holders.sum(), links.labelled, links.rows).rates
    log_odds = links.log_odds - np.log((own + 1) / (other + 1)).clip(min=0)
    return links.z, log_odds - GRAMMAR_LOG_ODDS * (links.rates[1] > GRAMMAR_SHARE)


def _candidate(
    sample: Sample, cue: AnyWord, segment: int, unfairness: float = 1, is_boilerplate: bool = False
) -> Candidate:
    words = list(dict.fromkeys(word for phrase in cue.words for word in phrase.lower().split()))
    name, inside = shorten(", ".join(cue.words), LONGEST_NAME), sample.inside(segment)
    subject = AnyWord(tuple(shorten(phrase, 2 * LONGEST_NAME) for phrase in cue.words)).describe(False)
    return Candidate(
        cue, "words", name + inside, subject + inside, words, unfairness=unfairness, is_boilerplate=is_boilerplate
    )
