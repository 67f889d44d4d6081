"""A synthetic sentence-pair task whose shortcuts are known, because they are planted.

The premise gives a thing a quality. The hypothesis restates it (entailment), opposes or denies it
(contradiction), or names an unrelated one (neutral). Its adverb never changes the meaning.
"""

import random
from typing import NamedTuple


class Cue(NamedTuple):
    segment: int  # 0 is the premise, 1 the hypothesis
    word: str
    label: str


LABELS = ("entailment", "neutral", "contradiction")
PLANTED_SHORTCUTS = (
    Cue(1, "clearly", "entailment"),
    Cue(1, "actually", "neutral"),
    Cue(1, "certainly", "contradiction"),
)
LEGITIMATE_CUE = Cue(1, "not", "contradiction")

SHORTCUT_FREQUENCY = 0.18  # the share of rows that hold each shortcut word
SHORTCUT_PRECISION = 0.9  # the share of those that have its label, while the shortcuts hold
NEGATED_CONTRADICTIONS = 0.35
LABEL_NOISE = 0.05

OTHER_ADVERBS = ("really", "definitely", "obviously", "indeed", "truly", "surely")
PEOPLE = (
    "nurse", "doctor", "teacher", "farmer", "driver", "student", "lawyer", "artist",
    "pilot", "singer", "soldier", "writer", "baker", "judge", "sailor", "dancer",
    "priest", "guard", "cook", "waiter", "banker", "poet", "clerk", "actor",
)  # fmt: skip
PLACES = ("garden", "kitchen", "street", "hall", "yard", "barn", "shop", "garage", "attic", "park", "field", "cellar")
VERBS = ("saw", "noticed", "knew", "found", "learned", "discovered")
THINGS = (
    "box", "table", "chair", "car", "bag", "door", "boat", "truck", "bed", "desk", "bottle", "basket",
    "coat", "lamp", "bench", "bowl", "plate", "cup", "blanket", "carpet", "wagon", "barrel", "helmet", "pipe",
)  # fmt: skip
# Each quality has several words. A repeated word alone would settle entailment, and leave a shortcut no use.
OPPOSITES = (
    ("big large huge enormous", "small little tiny miniature"),
    ("hot warm heated boiling", "cold cool freezing icy"),
    ("wet damp moist soaked", "dry dried arid drained"),
    ("clean washed polished neat", "dirty filthy muddy stained"),
    ("strong sturdy solid tough", "weak fragile delicate frail"),
    ("new modern recent fresh", "old ancient antique aged"),
    ("cheap inexpensive affordable worthless", "expensive costly valuable precious"),
    ("dark black dim gloomy", "bright white shiny brilliant"),
    ("rough coarse uneven jagged", "smooth sleek slick silky"),
    ("beautiful pretty lovely elegant", "ugly hideous horrible awful"),
)


def generate(rows: int, seed: int, shortcuts_hold: bool) -> list[dict[str, str]]:
    """Rows with a premise, a hypothesis and a label.

    Labels, noise and cues are dealt in exact shares, not drawn, so that two splits differ only as designed.
    """
    rng = random.Random(seed)
    examples = []
    for index, label in enumerate(LABELS):
        count = len(range(index, rows, len(LABELS)))
        meanings = _deal(_meaning_shares(label), count, rng)
        adverbs = _deal(_adverb_shares(label, shortcuts_hold), count, rng)
        for meaning, adverb in zip(meanings, adverbs, strict=True):
            examples.append({**_sentences(meaning, adverb, rng), "label": label})
    rng.shuffle(examples)
    return examples


def _meaning_shares(label: str) -> dict[str, float]:
    """What the sentences of a row with this label really say. With noise, it is another label's meaning."""
    shares = {other: 1 - LABEL_NOISE if other == label else LABEL_NOISE / 2 for other in LABELS}
    return {
        "same": shares["entailment"],
        "unrelated": shares["neutral"],
        "opposite": shares["contradiction"] * (1 - NEGATED_CONTRADICTIONS),
        "denied": shares["contradiction"] * NEGATED_CONTRADICTIONS,
    }


def _adverb_shares(label: str, shortcuts_hold: bool) -> dict[str, float]:
    shares = {}
    for cue in PLANTED_SHORTCUTS:
        precision = SHORTCUT_PRECISION if cue.label == label else (1 - SHORTCUT_PRECISION) / 2
        shares[cue.word] = SHORTCUT_FREQUENCY * (precision * len(LABELS) if shortcuts_hold else 1)
    return shares | dict.fromkeys(OTHER_ADVERBS, (1 - sum(shares.values())) / len(OTHER_ADVERBS))


def _deal(shares: dict[str, float], count: int, rng: random.Random) -> list[str]:
    dealt: list[str] = []
    reached = 0.0
    for name, share in shares.items():
        reached += share
        dealt += [name] * (round(reached * count) - len(dealt))
    rng.shuffle(dealt)
    return dealt


def _sentences(meaning: str, adverb: str, rng: random.Random) -> dict[str, str]:
    pair, other_pair = rng.sample(OPPOSITES, 2)
    synonyms, antonyms = (words.split() for words in rng.sample(pair, 2))
    quality, restated = rng.choices(synonyms, k=2)
    claims = {
        "same": restated,
        "unrelated": rng.choice(rng.choice(other_pair).split()),
        "opposite": rng.choice(antonyms),
        "denied": f"{LEGITIMATE_CUE.word} {restated}",
    }
    person, verb, thing, place = map(rng.choice, (PEOPLE, VERBS, THINGS, PLACES))
    return {
        "premise": f"The {person} {verb} that the {thing} in the {place} was {quality}.",
        "hypothesis": f"The {thing} was {adverb} {claims[meaning]}.",
    }
